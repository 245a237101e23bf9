.PHONY: generate

generate: ## Write the Go client's types and methods again, after a change to a route or to what it sends
	go run ./tools/clientgen
