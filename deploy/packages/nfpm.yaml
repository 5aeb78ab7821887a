# scripts/dist runs nFPM with this, in a folder that is laid out as an archive is.
name: preemptd
arch: ${GOARCH}
version: ${VERSION}
section: admin
maintainer: The preemptd maintainers
license: Apache-2.0
description: |
  Preemption decisions for shared clusters
  The service, its commands, and the bridges to Kubernetes and Slurm.
contents:
  - {src: bin/*, dst: /usr/bin/}
  - {src: systemd/*, dst: /usr/lib/systemd/system/}
  - {src: completions/bash/*, dst: /usr/share/bash-completion/completions/}
  - {src: completions/fish/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: completions/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: completions/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - {src: share, dst: /usr/share/preemptd, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/preemptd/copyright}
  - {dst: /etc/preemptd, type: dir}
scripts:
  postinstall: ../postinstall
  preremove: ../preremove
overrides:
  deb:
    depends: [passwd]
    recommends: [postgresql]
  rpm:
    depends: [shadow-utils]
    recommends: [postgresql-server]
