package stacks

import (
	"fmt"
	"regexp"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecrassets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// newConsumer runs the changefeed consumer on Fargate, and returns its log.
func (s *service) newConsumer(stream awsapigatewayv2.WebSocketStage) awslogs.LogGroup {
	scope := constructs.NewConstruct(s.stack, jsii.String(assets.Consumer))
	role, logs := newRole(scope, "ecs-tasks.amazonaws.com"), s.newLogGroup(scope, "Logs")
	variables := environment{
		"AWS_REGION":          &s.Region,
		env.DatabaseAddress:   &s.databaseAddress,
		env.ArchiveBucket:     s.archive.BucketName(),
		env.StreamCallbackURL: stream.CallbackUrl(),
		env.HealthAddress:     jsii.String("127.0.0.1:8081"),
	}
	giveSecrets(role, variables, s.secrets.logins[grants.Feed], s.secrets.checkpointKey)
	s.allowArchiving(role)
	s.allowPushing(role, stream)

	task := awsecs.NewFargateTaskDefinition(scope, jsii.String("Task"), &awsecs.FargateTaskDefinitionProps{
		Cpu: jsii.Number(256), MemoryLimitMiB: jsii.Number(512), TaskRole: role,
		RuntimePlatform: &awsecs.RuntimePlatform{
			CpuArchitecture: awsecs.CpuArchitecture_ARM64(), OperatingSystemFamily: awsecs.OperatingSystemFamily_LINUX(),
		},
	})
	task.AddContainer(jsii.String(assets.Consumer), &awsecs.ContainerDefinitionOptions{
		Image:                  s.consumerImage(scope),
		Environment:            (*map[string]*string)(&variables),
		ReadonlyRootFilesystem: jsii.Bool(true),
		StopTimeout:            seconds(30),
		Logging:                awsecs.LogDrivers_AwsLogs(&awsecs.AwsLogDriverProps{LogGroup: logs, StreamPrefix: jsii.String(assets.Consumer)}),
		// The image has no shell, so the program checks itself.
		HealthCheck: &awsecs.HealthCheck{
			Command:  jsii.Strings("CMD", "/app/"+assets.Consumer, "health"),
			Interval: seconds(15), Timeout: seconds(5), Retries: jsii.Number(4), StartPeriod: seconds(60),
		},
	})
	suppress(task, "ECS2", "The variables hold addresses and the ARNs of secrets; the program reads the values itself, so that it sees a rotation.")
	suppress(task.ObtainExecutionRole(), "IAM5", "ecr:GetAuthorizationToken has no resource to name.", `^Resource::\*$`)

	cluster := awsecs.NewCluster(scope, jsii.String("Cluster"), &awsecs.ClusterProps{Vpc: s.network.vpc})
	suppress(cluster, "ECS4", "The cluster runs one service, whose lag and backlog have alarms; Container Insights would cost more than the task.")
	tasks := 1
	if s.Protected() {
		tasks = 2 // the second waits for the first one's lease
	}
	consumer := awsecs.NewFargateService(scope, jsii.String("Service"), &awsecs.FargateServiceProps{
		Cluster: cluster, TaskDefinition: task, DesiredCount: jsii.Number(tasks),
		MinHealthyPercent: jsii.Number(100), MaxHealthyPercent: jsii.Number(200),
		CircuitBreaker: &awsecs.DeploymentCircuitBreaker{Enable: jsii.Bool(true), Rollback: jsii.Bool(true)},
		VpcSubnets:     s.network.subnets, SecurityGroups: &[]awsec2.ISecurityGroup{s.network.programs},
		AssignPublicIp: jsii.Bool(!s.Aurora()),
	})
	consumer.Node().DefaultChild().Node().AddDependency(s.schema)
	return logs
}

// ecrImage matches an image in a private repository: its account, region, name, and tag or digest.
var ecrImage = regexp.MustCompile(`^(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.amazonaws\.com/([^:@]+)[:@](.+)$`)

func (s *service) consumerImage(scope constructs.Construct) awsecs.ContainerImage {
	if s.ConsumerImage == "" {
		return awsecs.ContainerImage_FromAsset(jsii.String(s.assets.Program(assets.Consumer)),
			&awsecs.AssetImageProps{Platform: awsecrassets.Platform_LINUX_ARM64()})
	}
	parts := ecrImage.FindStringSubmatch(s.ConsumerImage)
	if parts == nil {
		return awsecs.ContainerImage_FromRegistry(&s.ConsumerImage, nil)
	}
	// Given a repository and not just an image name, the CDK grants the permission to pull from it.
	account, region, name, version := parts[1], parts[2], parts[3], parts[4]
	repository := awsecr.Repository_FromRepositoryArn(scope, jsii.String("Repository"),
		jsii.String(fmt.Sprintf("arn:aws:ecr:%s:%s:repository/%s", region, account, name)))
	return awsecs.ContainerImage_FromEcrRepository(repository, &version)
}

// allowArchiving lets the consumer add objects and compare them, but not delete one or change its lock.
func (s *service) allowArchiving(role awsiam.Role) {
	for _, folder := range []string{ledger.ReceiptsFolder, ledger.CheckpointsFolder} {
		allow(role, s.archive.ArnForObjects(jsii.String(folder+"*")), "s3:PutObject", "s3:GetObject")
	}
	// Without ListBucket, S3 answers 403 for a missing object instead of 404.
	allow(role, s.archive.BucketArn(), "s3:ListBucket")
	allowIf(role, s.privateKey.KeyArn(), map[string]any{"kms:EncryptionContext:aws:s3:arn": s.archive.BucketArn()},
		"kms:GenerateDataKey", "kms:Decrypt")
	suppress(role, "IAM5", "Each receipt and checkpoint is an object of its own, in these two folders.", `\/(receipts|checkpoints)\/\*$`)
}

func (s *service) allowPushing(role awsiam.Role, stream awsapigatewayv2.WebSocketStage) {
	for _, method := range []string{"POST", "DELETE"} {
		connections := s.executeARN(stream.Api().ApiId(), *stream.StageName()+"/"+method+"/@connections/*")
		allow(role, &connections, "execute-api:ManageConnections")
	}
	suppress(role, "IAM5", "API Gateway names each connection as it opens.", `\/@connections\/\*$`)
}
