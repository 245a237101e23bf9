.PHONY: evaluate

evaluate: ## Measure retrieval on the Cranfield and LoCoMo files in DATA=folder
	go run ./tools/evaluate $(if $(DATA),"$(DATA)")
