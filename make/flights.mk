.PHONY: fuzz

FUZZ_TIME := 10s

fuzz: ## Fuzz each flight and geozone file reader for FUZZ_TIME
	@for target in $$(go test ./internal/airspace/flightfile -list '^Fuzz' | grep '^Fuzz'); do \
		echo "$$target"; \
		go test ./internal/airspace/flightfile -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s || exit 1; \
	done
