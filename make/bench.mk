.PHONY: bench simulate

BENCH_VENV := bin/venv-bench

bench: build $(BENCH_VENV)/installed ## Measure speed beside the usual alternatives, into bin/bench.json
	go build -o bin/bench ./tools/bench
	bin/bench $(BENCH_FLAGS)

simulate: build ## Fly bookings through wind in a simulator, with and without what past flights teach
	go build -o bin/bench ./tools/bench
	FLEETLINE_MODEL_DIR=$(TINY_MODEL) bin/bench -only flown -passages 100 -seed $(SEED) -out bin/simulate.json

$(BENCH_VENV)/installed: tools/bench/requirements.txt
	python3 -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet --requirement $<
	touch $@
