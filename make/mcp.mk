MCP_INTEROP := internal/server/mcp/interop

.PHONY: mcp-interop

mcp-interop: build ## Run the official MCP client and the conformance scenarios (needs Node 22 or later)
	npm install --prefix $(MCP_INTEROP) --engine-strict --ignore-scripts --no-package-lock --no-audit --no-fund
	FLEETLINE_BINARY=bin/fleetline FLEETLINE_MODEL_DIR=$(TINY_MODEL) node --test $(MCP_INTEROP)/interop.js
