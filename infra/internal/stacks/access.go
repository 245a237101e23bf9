package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// newRole returns a role with no permissions, for one program alone.
func newRole(scope constructs.Construct, service string) awsiam.Role {
	return awsiam.NewRole(scope, jsii.String("Role"), &awsiam.RoleProps{AssumedBy: awsiam.NewServicePrincipal(&service, nil)})
}

// allow adds to the role's own policy. The CDK's grants allow more actions than
// the programs use, and some write to Data's policies, which would be a cycle.
func allow(role awsiam.IRole, resource *string, actions ...string) {
	role.AddToPrincipalPolicy(statement(resource, actions))
}

// allowIf is allow for requests whose context has the given values.
func allowIf(role awsiam.IRole, resource *string, equal map[string]any, actions ...string) {
	conditional := statement(resource, actions)
	conditional.AddCondition(jsii.String("StringEquals"), equal)
	role.AddToPrincipalPolicy(conditional)
}

func statement(resource *string, actions []string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: jsii.Strings(actions...), Resources: &[]*string{resource}})
}

// environment is a program's variables.
type environment map[string]*string

// giveSecrets lets a program find the secrets and read them, so that the two cannot drift apart.
func giveSecrets(role awsiam.IRole, variables environment, given ...secret) {
	for _, secret := range given {
		secret.allowReading(role)
		variables[secret.variable] = secret.SecretArn()
	}
}
