package stacks

import (
	"cmp"
	"maps"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/internal/run/aws/env"
)

const (
	// requestTimeoutSeconds ends a function just before API Gateway gives up on it.
	requestTimeoutSeconds = 29
	// A function's share of a CPU grows with its memory, and hashing the model at a cold start needs CPU.
	plainMemoryMB     = 512
	embeddingMemoryMB = 1536
)

// functionSpec is all that one function is given.
type functionSpec struct {
	name      string
	secrets   []secret
	embeds    bool
	variables environment
	// timeoutSeconds replaces the time of one request.
	timeoutSeconds int
}

type function struct {
	awslambda.Function
	name string
	logs awslogs.LogGroup
}

func (s *service) newFunction(spec functionSpec) function {
	if err := s.assets.CheckSize(spec.name, spec.embeds); err != nil {
		panic(err)
	}
	scope := constructs.NewConstruct(s.stack, &spec.name)
	role, logs := newRole(scope, "lambda.amazonaws.com"), s.newLogGroup(scope, "Logs")
	allow(role, logs.LogGroupArn(), "logs:CreateLogStream", "logs:PutLogEvents")

	variables := environment{env.DatabaseAddress: &s.databaseAddress}
	maps.Copy(variables, spec.variables)
	giveSecrets(role, variables, spec.secrets...)
	props := &awslambda.FunctionProps{
		Description:  jsii.String(s.Name() + " " + spec.name),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: awslambda.Architecture_ARM_64(),
		Handler:      jsii.String("bootstrap"),
		Code:         awslambda.Code_FromAsset(jsii.String(s.assets.Program(spec.name)), nil),
		MemorySize:   jsii.Number(plainMemoryMB),
		Timeout:      seconds(cmp.Or(spec.timeoutSeconds, requestTimeoutSeconds)),
		Role:         role,
		LogGroup:     logs,
		Environment:  (*map[string]*string)(&variables),
	}
	if spec.embeds {
		props.Layers, props.MemorySize = &[]awslambda.ILayerVersion{s.layer}, jsii.Number(embeddingMemoryMB)
		variables[env.ModelDir], variables[env.ModelSHA256] = jsii.String(assets.ModelDir), &s.assets.ModelSHA256
	}
	if s.Aurora() {
		props.Vpc, props.VpcSubnets = s.network.vpc, s.network.subnets
		props.SecurityGroups = &[]awsec2.ISecurityGroup{s.network.programs}
		allowNetworkInterfaces(role)
	}

	made := function{awslambda.NewFunction(scope, jsii.String("Function"), props), spec.name, logs}
	if s.schema != nil {
		made.Node().DefaultChild().Node().AddDependency(s.schema)
	}
	s.functions = append(s.functions, made)
	return made
}

// allowNetworkInterfaces lets Lambda attach the function to the VPC, and denies
// the same to the function's own code, whose calls alone name a source function.
func allowNetworkInterfaces(role awsiam.Role) {
	actions := []string{
		"ec2:CreateNetworkInterface", "ec2:DeleteNetworkInterface", "ec2:DescribeNetworkInterfaces",
		"ec2:DescribeSubnets", "ec2:AssignPrivateIpAddresses", "ec2:UnassignPrivateIpAddresses",
	}
	allow(role, jsii.String("*"), actions...)
	deny := statement(jsii.String("*"), actions)
	deny.SetEffect(awsiam.Effect_DENY)
	deny.AddCondition(jsii.String("Null"), map[string]any{"lambda:SourceFunctionArn": "false"})
	role.AddToPolicy(deny)
	suppress(role, "IAM5", "Lambda makes the network interfaces, so they cannot be named beforehand.", `^Resource::\*$`)
}
