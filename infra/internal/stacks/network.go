package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// network is where the programs run. With Aurora they all sit in private subnets
// behind NAT. With an external database the functions need no VPC, and the
// consumer gets public subnets, which cost nothing.
type network struct {
	vpc awsec2.Vpc
	// programs is the security group of everything that may reach the database. It allows no inbound traffic.
	programs awsec2.SecurityGroup
	subnets  *awsec2.SubnetSelection
}

func (d deployment) newNetwork(scope constructs.Construct) network {
	tiers := []*awsec2.SubnetConfiguration{{Name: jsii.String("Public"), SubnetType: awsec2.SubnetType_PUBLIC, CidrMask: jsii.Number(24)}}
	programTier, gateways := awsec2.SubnetType_PUBLIC, 0
	if d.Aurora() {
		programTier, gateways = awsec2.SubnetType_PRIVATE_WITH_EGRESS, 1
		if d.Protected() {
			gateways = 2
		}
		tiers = append(tiers,
			&awsec2.SubnetConfiguration{Name: jsii.String("Programs"), SubnetType: programTier, CidrMask: jsii.Number(20)},
			&awsec2.SubnetConfiguration{Name: jsii.String("Database"), SubnetType: awsec2.SubnetType_PRIVATE_ISOLATED, CidrMask: jsii.Number(24)})
	}
	// NAT and not interface endpoints: an OIDC issuer is on the internet, and an
	// execute-api endpoint would break the posts to WebSocket clients.
	vpc := awsec2.NewVpc(scope, jsii.String("Vpc"), &awsec2.VpcProps{
		MaxAzs: jsii.Number(2), NatGateways: jsii.Number(gateways), SubnetConfiguration: &tiers,
	})
	if d.Aurora() {
		vpc.AddGatewayEndpoint(jsii.String("S3"), &awsec2.GatewayVpcEndpointOptions{Service: awsec2.GatewayVpcEndpointAwsService_S3()})
		vpc.AddFlowLog(jsii.String("Rejected"), &awsec2.FlowLogOptions{
			TrafficType: awsec2.FlowLogTrafficType_REJECT,
			Destination: awsec2.FlowLogDestination_ToCloudWatchLogs(d.newLogGroup(scope, "FlowLogs"), nil),
		})
	} else {
		suppress(vpc, "VPC7", "This VPC holds one task that accepts no connections; its flow logs would only record the internet's scans.")
	}
	return network{
		vpc:     vpc,
		subnets: &awsec2.SubnetSelection{SubnetType: programTier},
		programs: awsec2.NewSecurityGroup(scope, jsii.String("Programs"), &awsec2.SecurityGroupProps{
			Vpc: vpc, Description: jsii.String("Fleetline programs, which accept no connections"),
		}),
	}
}
