.PHONY: vulncheck

vulncheck: ## Look for known vulnerabilities in what the code calls
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(PACKAGES)
