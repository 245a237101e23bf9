.PHONY: fuzz test-pymavlink

FUZZ_TIME := 10s

fuzz: ## Fuzz each reader of flight, geozone, terrain and telemetry files for FUZZ_TIME
	@for package in $$(go list ./internal/airspace/...); do \
		for target in $$(go test $$package -list '^Fuzz' | grep '^Fuzz'); do \
			echo "$$target"; \
			go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s || exit 1; \
		done; \
	done

PYMAVLINK_VERSION := 2.4.49
PYMAVLINK_VENV := $(TOOLS)/pymavlink-$(PYMAVLINK_VERSION)

$(PYMAVLINK_VENV)/installed:
	python3 -m venv $(PYMAVLINK_VENV)
	$(PYMAVLINK_VENV)/bin/pip install --quiet pymavlink==$(PYMAVLINK_VERSION)
	touch $@

test-pymavlink: $(PYMAVLINK_VENV)/installed ## Have pymavlink load the MAVLink exports, and fly through the link (needs Python 3)
	FLEETLINE_TEST_PYMAVLINK=$(PYMAVLINK_VENV)/bin/python $(WITH_DATABASE) go test ./internal/airspace/flightfile ./internal/cli/airspace -run Pymavlink -count 1 -v
