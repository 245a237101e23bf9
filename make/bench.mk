.PHONY: bench

BENCH_VENV := bin/venv-bench

bench: build $(BENCH_VENV)/installed ## Measure speed beside the usual alternatives, into bin/bench.json
	go build -o bin/bench ./tools/bench
	bin/bench $(BENCH_FLAGS)

$(BENCH_VENV)/installed: tools/bench/requirements.txt
	python3 -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet --requirement $<
	touch $@
