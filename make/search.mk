.PHONY: evaluate

evaluate: ## Measure retrieval on the Cranfield and LoCoMo files in DATA=folder
	go run ./internal/memory/search/evaluate $(if $(DATA),"$(DATA)")
