.PHONY: build run test test-kube test-slurm test-jobs test-upgrade test-faults fuzz lint bench bench-release bench-history bench-slurm

build:
	go build -o bin/ ./cmd/preemptd ./cmd/preemptd-slurm
	go build -C kube -o ../bin/ ./cmd/preemptd-kube

run:
	scripts/need-programs postgresql
	go build -o bin/ ./cmd/preemptd
	exec bin/preemptd serve

test:
	scripts/need-programs
	go test -timeout 15m ./...
	go test -C kube -timeout 15m ./...

test-kube:
	scripts/need-programs postgresql
	scripts/test-kube

test-slurm:
	scripts/test-slurm

# torchrun must be on the PATH as well, from `pip install torch`.
test-jobs:
	scripts/need-programs postgresql python3 npm default-jdk-headless
	go test -count=1 -tags runtimes -run TestRuntimes ./internal/cli/job

# Builds the first release from the repository's history, and runs it beside this one.
FIRST_RELEASE = 16e666e
bin/first-release:
	mkdir -p $@.src && git archive $(FIRST_RELEASE) | tar -x -C $@.src
	go build -C $@.src -buildvcs=false -o ../first-release ./cmd/preemptd && rm -r $@.src

test-upgrade: bin/first-release
	scripts/need-programs postgresql
	PREEMPTD_FIRST_RELEASE=$(CURDIR)/$< go test -count=1 -tags upgrade -run TestRollingUpgrade ./internal/cli/serve

FAULTS = 50
test-faults:
	scripts/need-programs postgresql libfaketime
	go test -count=1 -timeout 3h -v ./internal/testing/faulttest -long -faults $(FAULTS)

# By default each new input is shrunk for a minute, which leaves little time for fuzzing.
FUZZING = -fuzztime 5m -fuzzminimizetime 5x
fuzz:
	go test ./internal/codec/decode -run '^$$' -fuzz '^FuzzSnapshot$$' $(FUZZING)
	go test ./internal/codec/decode -run '^$$' -fuzz '^FuzzDecide$$' $(FUZZING)
	go test ./internal/api -run '^$$' -fuzz '^FuzzDecide$$' $(FUZZING)
	go test ./internal/sim/workload -run '^$$' -fuzz '^FuzzRead$$' $(FUZZING)
	go test ./internal/store/difference -run '^$$' -fuzz '^FuzzDifference$$' $(FUZZING)
	go test -C kube ./internal/check -run '^$$' -fuzz '^FuzzFiles$$' $(FUZZING)
	go test ./internal/slurm/command -run '^$$' -fuzz '^FuzzLists$$' $(FUZZING)
	go test ./internal/slurm/translate -run '^$$' -fuzz '^FuzzConstraints$$' $(FUZZING)

lint:
	for module in . kube; do \
		(cd $$module && golangci-lint run ./... && go vet -tags kube,slurm ./... && go build ./...) || exit; \
	done

# One package at a time, so that no benchmark competes with another.
bench:
	scripts/need-programs postgresql
	go test -p 1 -run '^$$' -bench . -timeout 30m \
		./internal/codec/decode ./internal/codec/encode ./internal/preempt ./internal/cli/serve ./internal/sim ./internal/slurm/translate
	go test -C kube -run '^$$' -bench . ./internal/translate

bench-release: bin/first-release
	scripts/need-programs postgresql
	PREEMPTD_FIRST_RELEASE=$(CURDIR)/$< go test -run '^$$' -bench 'RoundTrip/nodes=5000$$' -benchtime 20x ./internal/cli/serve
	PREEMPTD_FIRST_RELEASE=$(CURDIR)/$< go test -run '^$$' -bench 'Disk|Starvation' -benchtime 1x -timeout 30m ./internal/cli/serve

# Stores five million preemptions first, which takes minutes and several GB.
bench-history:
	scripts/need-programs postgresql
	go test -run '^$$' -bench History -timeout 60m ./internal/store

# Plays one workload under Slurm's own preemption and under the bridge, in about 12 minutes.
SEED = 1
bench-slurm:
	scripts/test-slurm -run '^$$' -bench BesideSlurm -benchtime 1x -seed $(SEED)
