.PHONY: evaluate

evaluate: ## Measure retrieval on the Cranfield and LoCoMo files in DATA=folder
	go run ./tools/evaluate $(if $(RERANK),-rerank) $(if $(DATA),"$(DATA)")

.PHONY: evaluate-similar

evaluate-similar: ## Measure how many rival claims a write shows, with the default model
	go test ./internal/memory -count 1 -v -run SimilarClaimsOnTheDefaultModel -real
