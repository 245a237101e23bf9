.PHONY: bench

bench: build bin/venv-model/installed ## Measure speed beside the usual alternatives, into bin/bench.json
	go build -o bin/bench ./tools/bench
	bin/bench $(BENCH_FLAGS)
