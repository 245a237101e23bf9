package stacks

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawscloudwatch"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/internal/run/aws/metrics"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/server/router"
)

// alarm is a metric that must stay under a threshold. It fires after so many minutes in a row at or above it.
type alarm struct {
	id, meaning string
	metric      awscloudwatch.IMetric
	threshold   float64
	minutes     int
	// heartbeat makes missing data fire the alarm too.
	heartbeat bool
}

// newMonitoring adds the metrics, the alarms and the dashboard, and returns the alarms' topic.
func (s *service) newMonitoring(private, public awsapigatewayv2.HttpApi, consumerLogs awslogs.LogGroup) *string {
	var crashes, throttles, durations []awscloudwatch.IMetric
	errorsOf := map[string]awscloudwatch.IMetric{}
	for _, function := range s.functions {
		errorsOf[function.name] = function.MetricErrors(perMinute("Sum", function.name))
		crashes = append(crashes, errorsOf[function.name])
		throttles = append(throttles, function.MetricThrottles(perMinute("Sum", function.name)))
		durations = append(durations, function.MetricDuration(perMinute("p95", function.name)))
		if slices.Contains(api.Functions(), router.Function(function.name)) {
			s.extract(function.logs, metrics.Retries, metrics.RetriesExhausted)
		}
	}
	s.extract(consumerLogs, metrics.FeedLagSeconds, metrics.ArchiveBacklog, metrics.ArchiveLagSeconds)

	// A crash, a timeout and a throttled function all reach the gateway as 5xx.
	apiErrors, publicErrors := private.MetricServerError(perMinute("Sum", "API")), public.MetricServerError(perMinute("Sum", "public"))
	alarms := []alarm{
		{id: "ApiErrors", metric: apiErrors, threshold: 5, minutes: 2,
			meaning: "The API is answering 5xx. Search the functions' logs for level ERROR."},
		{id: "PublicErrors", metric: publicErrors, threshold: 5, minutes: 5,
			meaning: "The public routes are answering 5xx. Search the public function's log for level ERROR."},
		{id: "StreamErrors", metric: errorsOf[assets.Sockets], threshold: 5, minutes: 2,
			meaning: "WebSocket clients cannot connect or subscribe. Search the sockets function's log for level ERROR."},
		{id: "EmbedErrors", metric: errorsOf[assets.Embed], threshold: 1, minutes: 5,
			meaning: "New texts are not being embedded, so they are found only by their words. The embed function's log says why."},
		{id: "WatchErrors", metric: errorsOf[assets.Watch], threshold: 1, minutes: 5,
			meaning: "Operators are not being told of overdue and barred routes. The watch function's log says why."},
		{id: "RetriesExhausted", metric: s.metric(metrics.RetriesExhausted, "Sum"), threshold: 1, minutes: 1,
			meaning: "A transaction lost every retry, and its caller got 503. Too many writers want the same rows."},
		{id: "FeedLag", metric: s.metric(metrics.FeedLagSeconds, "Maximum"), threshold: 60, minutes: 3, heartbeat: true,
			meaning: "The consumer is a minute behind, or silent. Commits still land, but are not confirmed."},
		{id: "ArchiveBacklog", metric: s.metric(metrics.ArchiveLagSeconds, "Maximum"), threshold: 600, minutes: 2,
			meaning: "A receipt has waited ten minutes for the archive. The consumer's log says why."},
	}
	topic := s.newAlarmTopic()
	var raised []interfacesawscloudwatch.IAlarmRef
	for _, alarm := range alarms {
		raised = append(raised, s.newAlarm(alarm, topic))
	}

	graphs := []awscloudwatch.IWidget{
		awscloudwatch.NewAlarmStatusWidget(&awscloudwatch.AlarmStatusWidgetProps{Alarms: &raised, Width: jsii.Number(24)}),
		graph("Requests", private.MetricCount(perMinute("Sum", "API")), public.MetricCount(perMinute("Sum", "public"))),
		graph("Refused (4xx), throttling included", private.MetricClientError(perMinute("Sum", "API")), public.MetricClientError(perMinute("Sum", "public"))),
		graph("Failed (5xx)", apiErrors, publicErrors, errorsOf[assets.Sockets]),
		graph("Duration, p95", durations...),
		graph("Crashes and timeouts", crashes...),
		graph("Throttled by Lambda", throttles...),
		graph("Transaction retries", s.metric(metrics.Retries, "Sum"), s.metric(metrics.RetriesExhausted, "Sum")),
		graph("Feed lag, seconds", s.metric(metrics.FeedLagSeconds, "Maximum")),
		graph("Receipts not yet archived", s.metric(metrics.ArchiveBacklog, "Maximum")),
	}
	if s.Aurora() {
		graphs = append(graphs,
			graph("Database capacity, ACU", s.cluster.MetricServerlessDatabaseCapacity(perMinute("Maximum", "capacity"))),
			graph("Database connections", s.cluster.MetricDatabaseConnections(perMinute("Maximum", "connections"))))
	}
	awscloudwatch.NewDashboard(s.stack, jsii.String("Dashboard"), &awscloudwatch.DashboardProps{
		DashboardName: s.globalName(), Widgets: &[]*[]awscloudwatch.IWidget{&graphs},
	})
	return topic.TopicArn()
}

func (s *service) namespace() *string { return jsii.String("Fleetline/" + string(s.Environment)) }

// extract turns the figures that a program logs into metrics.
func (s *service) extract(logs awslogs.LogGroup, figures ...metrics.Metric) {
	for _, figure := range figures {
		logs.AddMetricFilter(jsii.String(string(figure)), &awslogs.MetricFilterOptions{
			FilterPattern:   awslogs.FilterPattern_NumberValue(jsii.String(figure.Field()), jsii.String(">="), jsii.Number(0)),
			MetricNamespace: s.namespace(), MetricName: jsii.String(string(figure)), MetricValue: jsii.String(figure.Field()),
		})
	}
}

func (s *service) metric(figure metrics.Metric, statistic string) awscloudwatch.Metric {
	return awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace: s.namespace(), MetricName: jsii.String(string(figure)), Statistic: &statistic, Period: seconds(60),
	})
}

func (s *service) newAlarmTopic() awssns.Topic {
	topic := awssns.NewTopic(s.stack, jsii.String("Alarms"), &awssns.TopicProps{EnforceSSL: jsii.Bool(true)})
	// Enforcing TLS replaces the topic's default policy, so CloudWatch needs a grant of its own.
	topic.AddToResourcePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewServicePrincipal(jsii.String("cloudwatch.amazonaws.com"), nil)},
		Actions:    jsii.Strings("sns:Publish"), Resources: &[]*string{topic.TopicArn()},
		Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": s.stack.Account()}},
	}))
	if s.AlarmEmail != "" {
		awssns.NewSubscription(s.stack, jsii.String("AlarmEmail"), &awssns.SubscriptionProps{
			Topic: topic, Protocol: awssns.SubscriptionProtocol_EMAIL, Endpoint: &s.AlarmEmail,
		})
	}
	return topic
}

func (s *service) newAlarm(spec alarm, topic awssns.Topic) awscloudwatch.Alarm {
	silence := awscloudwatch.TreatMissingData_NOT_BREACHING
	if spec.heartbeat {
		silence = awscloudwatch.TreatMissingData_BREACHING
	}
	made := awscloudwatch.NewAlarm(s.stack, &spec.id, &awscloudwatch.AlarmProps{
		AlarmName: jsii.String(s.Name() + "-" + spec.id), AlarmDescription: &spec.meaning,
		Metric: spec.metric, Threshold: &spec.threshold, EvaluationPeriods: jsii.Number(spec.minutes), TreatMissingData: silence,
	})
	notify := awscloudwatchactions.NewSnsAction(topic)
	made.AddAlarmAction(notify)
	made.AddOkAction(notify)
	return made
}

func perMinute(statistic, label string) *awscloudwatch.MetricOptions {
	return &awscloudwatch.MetricOptions{Statistic: &statistic, Label: &label, Period: seconds(60)}
}

func graph(title string, lines ...awscloudwatch.IMetric) awscloudwatch.IWidget {
	return awscloudwatch.NewGraphWidget(&awscloudwatch.GraphWidgetProps{Title: &title, Left: &lines, Width: jsii.Number(8)})
}
