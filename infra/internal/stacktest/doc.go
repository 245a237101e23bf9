// Package stacktest holds what can be shown of the AWS stacks without an account:
// assertions on their templates, cdk-nag, cfn-lint, and the real programs run
// under AWS's emulator as those templates configure them. It is all tests.
package stacktest
