.PHONY: fuzz

FUZZ_TIME := 10s

fuzz: ## Fuzz each reader of flight, geozone and terrain files for FUZZ_TIME
	@for package in $$(go list ./internal/airspace/...); do \
		for target in $$(go test $$package -list '^Fuzz' | grep '^Fuzz'); do \
			echo "$$target"; \
			go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s || exit 1; \
		done; \
	done
