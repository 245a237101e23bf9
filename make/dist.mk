# Release archives. The program embeds all that it needs, so each is one binary with its manual and examples.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST_PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: dist

dist: build ## Build archives for Linux and macOS, with checksums, in dist/
	rm -rf dist
	@set -e; for platform in $(DIST_PLATFORMS); do \
		name=fleetline-$(VERSION)-$$platform; \
		echo "dist/$$name.tar.gz"; \
		mkdir -p dist/$$name/completions; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags "-s -w -X github.com/fleetline/fleetline/internal/cli.version=$(VERSION)" -o dist/$$name/fleetline ./cmd/fleetline; \
		for shell in bash zsh fish; do bin/fleetline completion $$shell > dist/$$name/completions/fleetline.$$shell; done; \
		cp -R LICENSE README.md CHANGELOG.md docs examples skills dist/$$name; \
		rm dist/$$name/docs/*.go; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS
