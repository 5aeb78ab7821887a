.PHONY: build run test test-kube test-slurm test-yarn test-jobs test-freeze test-packages dist test-faults fuzz lint bench bench-history bench-kueue bench-slurm bench-yarn bench-slurm-site bench-freeze bench-hadoop

build:
	go build -o bin/ ./cmd/preemptd ./cmd/preemptd-slurm
	go build -C kube -o ../bin/ ./cmd/preemptd-kube

dist:
	scripts/dist

run:
	scripts/need-programs postgresql
	go build -o bin/ ./cmd/preemptd
	exec bin/preemptd serve

test:
	scripts/need-programs
	go test -timeout 30m ./...
	go test -C kube -timeout 30m ./...

test-kube:
	scripts/need-programs postgresql
	scripts/test-kube

test-slurm:
	scripts/test-slurm

test-yarn:
	scripts/test-yarn

test-jobs:
	scripts/test-jobs

test-freeze:
	scripts/test-freeze

test-packages:
	scripts/need-programs postgresql
	go test -count=1 -tags packages ./deploy/packages

FAULTS = 50
test-faults:
	scripts/need-programs postgresql libfaketime
	go test -count=1 -tags planted -timeout 3h -v ./internal/testing/faulttest -long -faults $(FAULTS)

# By default each new input is shrunk for a minute, which leaves little time for fuzzing.
FUZZING = -fuzztime 5m -fuzzminimizetime 5x
fuzz:
	go test ./internal/codec/decode -run '^$$' -fuzz '^FuzzSnapshot$$' $(FUZZING)
	go test ./internal/codec/decode -run '^$$' -fuzz '^FuzzDecide$$' $(FUZZING)
	go test ./internal/api -run '^$$' -fuzz '^FuzzDecide$$' $(FUZZING)
	go test ./internal/sim/workload -run '^$$' -fuzz '^FuzzRead$$' $(FUZZING)
	go test ./internal/store/difference -run '^$$' -fuzz '^FuzzDifference$$' $(FUZZING)
	go test ./internal/codec/file -run '^$$' -fuzz '^FuzzYAML$$' $(FUZZING)
	go test -C kube ./internal/check -run '^$$' -fuzz '^FuzzFiles$$' $(FUZZING)
	go test ./internal/slurm/command -run '^$$' -fuzz '^FuzzLists$$' $(FUZZING)
	go test ./internal/slurm/command -run '^$$' -fuzz '^FuzzOutput$$' $(FUZZING)
	go test ./internal/slurm/translate -run '^$$' -fuzz '^FuzzConstraints$$' $(FUZZING)

lint:
	for module in . kube; do \
		(cd $$module && golangci-lint run ./... && go build ./...) || exit; \
	done
	scripts/lint-python

# One package at a time, so that no benchmark competes with another.
bench:
	scripts/need-programs postgresql
	go test -p 1 -run '^$$' -bench . -timeout 30m \
		./internal/codec/decode ./internal/codec/encode ./internal/preempt ./internal/cli/serve ./internal/sim ./internal/slurm/translate
	go test -C kube -run '^$$' -bench . ./internal/translate

# Stores five million preemptions first, which takes minutes and several GB.
bench-history:
	scripts/need-programs postgresql
	go test -run '^$$' -bench History -timeout 60m ./internal/history

# Each plays the same workloads under the scheduler's own preemption and under preemptd's. LIVE adds flags, such as -seeds 1,2.
BESIDE = -run '^$$' -benchtime 1x -v -timeout 2h $(LIVE)
bench-kueue:
	scripts/need-programs postgresql
	scripts/test-kube -bench BesideKueue -together 1 $(BESIDE)

# The clusters' files are kept in memory, since every job that freezes first times its folder.
bench-slurm:
	TMPDIR=/dev/shm PATH=$$(scripts/need-criu):$$PATH scripts/test-slurm -bench BesideSlurm -together 1 $(BESIDE)

bench-yarn:
	scripts/test-yarn live $(LIVE)

# Fills a real controller with 50,000 jobs.
bench-slurm-site:
	scripts/test-slurm -run '^$$' -bench LargeSite -benchtime 1x

bench-freeze:
	scripts/need-programs python3
	PATH=$$(scripts/need-criu):$$PATH go test -run '^$$' -bench Gigabyte -benchtime 5x ./internal/freeze

# Runs Hadoop's own policy and ours on one scheduler of 5,000 simulated nodes.
bench-hadoop:
	scripts/test-yarn bench
