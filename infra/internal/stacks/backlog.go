package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// A run starts steps for just under the interval, and the timeout leaves time for the last of them.
const backlogIntervalSeconds, backlogTimeoutSeconds = 60, 120

// newBacklogWorker schedules the function that embeds pending texts.
func (s *service) newBacklogWorker() {
	worker := s.newFunction(functionSpec{
		name: assets.Embed, embeds: true, timeoutSeconds: backlogTimeoutSeconds, secrets: []secret{s.secrets.logins[grants.Runtime]},
	})
	// The next run takes up whatever one leaves, so a failed or delayed run is dropped.
	worker.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: jsii.Number(0), MaxEventAge: seconds(backlogIntervalSeconds)})
	awsevents.NewRule(s.stack, jsii.String("EmbedSchedule"), &awsevents.RuleProps{
		Description: jsii.String("Embeds the texts that writes have left pending"),
		Schedule:    awsevents.Schedule_Rate(seconds(backlogIntervalSeconds)),
		Targets:     &[]awsevents.IRuleTarget{awseventstargets.NewLambdaFunction(worker.Function, nil)},
	})
}
