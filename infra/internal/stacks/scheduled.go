package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// A run takes less than the interval, and the timeout leaves time for its last step.
const scheduleSeconds, scheduledTimeoutSeconds = 60, 120

func (s *service) newScheduledFunctions() {
	s.schedule("EmbedSchedule", "Embeds the texts that writes have left pending", functionSpec{name: assets.Embed, embeds: true})
	s.schedule("WatchSchedule", "Tells operators of routes that are expired, overdue or barred", functionSpec{name: assets.Watch})
}

func (s *service) schedule(id, description string, spec functionSpec) {
	spec.timeoutSeconds, spec.secrets = scheduledTimeoutSeconds, []secret{s.secrets.logins[grants.Runtime]}
	worker := s.newFunction(spec)
	// The next run takes up whatever one leaves, so a failed or delayed run is dropped.
	worker.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: jsii.Number(0), MaxEventAge: seconds(scheduleSeconds)})
	awsevents.NewRule(s.stack, jsii.String(id), &awsevents.RuleProps{
		Description: jsii.String(description),
		Schedule:    awsevents.Schedule_Rate(seconds(scheduleSeconds)),
		Targets:     &[]awsevents.IRuleTarget{awseventstargets.NewLambdaFunction(worker.Function, nil)},
	})
}
