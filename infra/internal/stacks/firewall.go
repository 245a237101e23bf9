package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awswafv2"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/infra/internal/settings"
)

// newFirewall returns the ARN of a web ACL that limits each visitor, or nil if it is turned off.
// The public function has limits of its own, but each instance of it counts alone.
func (d deployment) newFirewall(root, service awscdk.Stack) *string {
	if !d.Firewall {
		return nil
	}
	stack := service
	if d.Region != settings.EdgeRegion {
		stack = awscdk.NewStack(awscdk.Stage_Of(root), jsii.String(d.Name()+"-Firewall-"+d.Region), &awscdk.StackProps{
			Env:                   &awscdk.Environment{Region: jsii.String(settings.EdgeRegion)},
			Description:           jsii.String("The firewall of Fleetline's public page, which CloudFront needs in this region"),
			CrossRegionReferences: jsii.Bool(true),
		})
	}
	measured := func(name string) *awswafv2.CfnWebACL_VisibilityConfigProperty {
		return &awswafv2.CfnWebACL_VisibilityConfigProperty{
			MetricName: jsii.String(d.Name() + name), CloudWatchMetricsEnabled: true, SampledRequestsEnabled: true,
		}
	}
	return awswafv2.NewCfnWebACL(stack, jsii.String("Firewall"), &awswafv2.CfnWebACLProps{
		Scope:            jsii.String("CLOUDFRONT"),
		DefaultAction:    &awswafv2.CfnWebACL_DefaultActionProperty{Allow: &awswafv2.CfnWebACL_AllowActionProperty{}},
		VisibilityConfig: measured(""),
		Rules: []any{&awswafv2.CfnWebACL_RuleProperty{
			Name: jsii.String("PerVisitor"), Priority: jsii.Number(0), VisibilityConfig: measured("-PerVisitor"),
			Statement: &awswafv2.CfnWebACL_StatementProperty{RateBasedStatement: &awswafv2.CfnWebACL_RateBasedStatementProperty{
				AggregateKeyType: jsii.String("IP"), Limit: jsii.Number(d.VisitorRequests), EvaluationWindowSec: jsii.Number(300),
			}},
			Action: &awswafv2.CfnWebACL_RuleActionProperty{Block: &awswafv2.CfnWebACL_BlockActionProperty{
				CustomResponse: &awswafv2.CfnWebACL_CustomResponseProperty{ResponseCode: jsii.Number(429)},
			}},
		}},
	}).AttrArn()
}
