.PHONY: build test race lint fuzz bench-micro interop test-full torture torture-java release bench bench-scale bench-storage bench-recycle

# Down to bench-micro these need only Go, and race a C compiler.
build:
	CGO_ENABLED=0 go build -o bin/lakegate ./cmd/lakegate

test:
	go test ./...

# "make test" has vetted; with other build flags, vet would analyse every dependency again.
race:
	CGO_ENABLED=1 go test -race -vet=off ./...

# FUZZTIME is per target: a count of executions (5000x) or a duration (1m).
fuzz:
	.ci/fuzz $(FUZZTIME)

BENCHTIME ?= 1s
bench-micro:
	go test -run '^$$' -bench . -benchmem -benchtime $(BENCHTIME) ./internal/...

# The rest install their tools on first use; interop/README.md lists what that needs.
lint:
	.ci/lint

interop:
	go test -tags interop -p 1 -count=1 -timeout 60m ./interop/...

test-full: race
	go test ./internal/recycle/sim -histories 100
	LAKEGATE_FULL=1 $(MAKE) interop

# It runs until it has reached all of TIME, COMMITS and FAULTS.
TIME ?= 10m
SEED ?= 1
COMMITS ?= 0
FAULTS ?= 0
torture:
	LAKEGATE_FULL=1 LAKEGATE_SEED=$(SEED) go test -C interop/torture -tags interop -v -count=1 -timeout 0 \
		-run Torture -time $(TIME) -commits $(COMMITS) -faults $(FAULTS)

torture-java:
	go test -C interop/torture -tags interop -v -run '^$$' -bench LostReplies -benchtime 1x -timeout 60m

release:
	interop/testbed/goreleaser release --snapshot --clean

bench:
	go test -C bench -tags interop -v -count=1 -timeout 0 -run Peers -svg ../docs/performance.svg $(BENCHFLAGS)

bench-scale:
	go test -C bench -tags interop -v -count=1 -timeout 0 -run Scale $(BENCHFLAGS)

bench-storage:
	go test -tags interop -run '^$$' -bench DeleteAll -benchtime 1x -timeout 60m ./interop/storage

bench-recycle:
	go test -tags interop -v -run '^$$' -bench . -benchtime 1x -timeout 60m ./interop/recycle
