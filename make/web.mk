# The control room's checks. Only these need Node and Chromium: the page itself has no build step.
WEB_PACKAGES := web/node_modules/.package-lock.json

.PHONY: web-lint web-test

$(WEB_PACKAGES): web/package-lock.json
	@command -v npm > /dev/null || { echo "The page's checks need Node 20 or later, with npm."; exit 1; }
	cd web && npm ci --ignore-scripts --no-audit --no-fund

lint: web-lint

web-lint: $(WEB_PACKAGES) ## Check the page's types, lint and formatting
	cd web && npx tsc && npx biome ci --error-on-warnings

web-test: build $(WEB_PACKAGES) ## Test the page in headless Chromium (on PATH, or FLEETLINE_CHROMIUM)
	cd web && node --test-reporter=spec tests/all.js
