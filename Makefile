# `make help` lists the targets. Each area keeps its own in make/.

.DEFAULT_GOAL := help
.PHONY: help build run test test-fast test-product test-ahead lint surface

# The AWS tools would otherwise call the instance metadata address and AWS itself.
OFFLINE := AWS_EC2_METADATA_DISABLED=true AWS_ENDPOINT_URL=http://127.0.0.1:9 \
	CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=true

# Tools are installed per user, so that a fresh clone finds them.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/fleetline/tools
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

# The race detector needs cgo and a C compiler. Everything else is built without,
# as the product is, so that all other targets share one set of compiled packages.
RACE_ENV := $(if $(filter 1,$(shell go env CGO_ENABLED)),CGO_ENABLED=1)
export CGO_ENABLED := 0

PACKAGES := ./...
# The packages outside infra/ that have tests.
PRODUCT_PACKAGES = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' $(PACKAGES) | grep -v /infra)
# Runs a command with one database server, and one migrated template, for every package.
WITH_DATABASE := go run ./tools/testserver
# `make lint` has the vet checks. Tests often wait for the database, so more packages run at once than there are cores.
TEST_FLAGS := -vet=off -p $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 2)))

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/fleetline
	go build -o bin/fleetline ./cmd/fleetline

run: build ## Start Fleetline, show a tour, and keep serving
	@exec bin/fleetline up

test: test-product test-aws ## Run every test on a real PostgreSQL (or on FLEETLINE_TEST_DATABASE_URL)

# Left to itself, the race detector sleeps for a second before each package's tests exit.
test-product: ## Run the tests outside infra/, with the race detector
	$(if $(RACE_ENV),,@echo "No C compiler was found, so the race detector is off.")
	$(OFFLINE) GORACE=atexit_sleep_ms=0 $(WITH_DATABASE) env $(RACE_ENV) go test $(if $(RACE_ENV),-race) $(TEST_FLAGS) -timeout 30m $(PRODUCT_PACKAGES)

# Go's caches keep what this does for `make test`. These packages only compute, so a busy machine cannot fail them.
COMPUTING_PACKAGES := $(addprefix ./internal/,airspace/flightfile airspace/geometry/... airspace/planner airspace/terrain/... airspace/zone/... search/rank)

test-ahead: ## Compile the tests, and run those that have no time-outs
	env $(RACE_ENV) go list $(if $(RACE_ENV),-race) -export -test $(PRODUCT_PACKAGES) > /dev/null
	env $(RACE_ENV) $(MAKE) test-product PACKAGES="$(COMPUTING_PACKAGES)"

test-fast: ## Run most tests in about a minute: no race detector, no infra/, and not the slowest
	$(OFFLINE) $(WITH_DATABASE) go test -short $(TEST_FLAGS) $(PRODUCT_PACKAGES)

surface: ## Add new routes, tools, commands, flags, settings and client names to the list of what may never go
	$(OFFLINE) go test ./internal/cli -run NothingReleasedHasGone -add-surface

lint: $(GOLANGCI) ## Check formatting, vet, lint and import directions
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Run gofmt on:"; echo "$$unformatted"; exit 1; }
	$(GOLANGCI) run $(PACKAGES)
	go test ./tools/layers

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

include $(wildcard make/*.mk)
