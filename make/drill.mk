.PHONY: drill

OPERATIONS ?= 20000
CLIENTS ?= 12
SEED ?= 1

drill: build ## Inject faults under load and check the invariants; then show that the checker can fail
	go build -o bin/drill ./tools/drill
	FLEETLINE_MODEL_DIR=$(TINY_MODEL) bin/drill -operations $(OPERATIONS) -clients $(CLIENTS) -seed $(SEED)
	FLEETLINE_MODEL_DIR=$(TINY_MODEL) bin/drill -operations 1000 -seed $(SEED) -sabotage -history bin/drill-sabotage.ndjson
