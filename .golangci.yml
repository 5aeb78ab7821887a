version: "2"
run:
  build-tags: [slurm, kube, freeze, runtimes, planted, packages]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        pure:
          files:
            - "**/{wire,engine}/*.go"
            - "**/internal/codec/decode/*.go"
            - "**/internal/{model,share,selector,event,preempt}/**/*.go"
            - "**/internal/{model,share,selector,event,preempt}/*.go"
            - "!$test"
          deny:
            - {pkg: net, desc: the engine does no I/O}
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: database, desc: the engine does no I/O}
            - {pkg: github.com/jackc, desc: the engine does no I/O}
            - {pkg: github.com/prometheus, desc: the engine does no I/O}
            - {pkg: github.com/preemptd/preemptd/internal/store, desc: the engine does no I/O}
            - {pkg: log, desc: the engine does not log}
            - {pkg: math/rand, desc: the engine is deterministic}
            - {pkg: crypto/rand, desc: the engine is deterministic}
        no-kubernetes:
          files: ["**/*.go", "!**/kube/**"]
          deny:
            - {pkg: k8s.io, desc: only the bridge links Kubernetes}
            - {pkg: sigs.k8s.io, desc: only the bridge links Kubernetes}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|Tick|NewTimer|NewTicker)$', msg: the engine reads no clock}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path-except: ^(wire|engine|internal/(codec/decode|model|share|selector|event|preempt))/
        linters: [forbidigo]
formatters:
  enable: [gofmt, goimports]
