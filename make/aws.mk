# The AWS stacks, without an account. Each target installs the tools that it needs.
ENV ?= dev

.PHONY: synth test-aws

synth: ## Write the templates of ENV to cdk.out, offline (SETTINGS="name=value ...")
	$(OFFLINE) go run ./infra -preview env=$(ENV) $(SETTINGS)

# Without the race detector, for which the whole CDK would be compiled a second time.
test-aws: ## Prove the stacks: assertions, cdk-nag, cfn-lint, and the functions under the emulator
	$(OFFLINE) go test -vet=off -timeout 30m -count 1 ./infra/...
