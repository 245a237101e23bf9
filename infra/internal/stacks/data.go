package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// data is the stateful stack.
type data struct {
	// privateKey encrypts everything but the public function's secrets.
	privateKey awskms.IKey
	secrets    secrets
	network    network
	// databaseAddress is the database's URL, without a user or a password.
	databaseAddress string
	// cluster is nil with an external database.
	cluster *cluster
	archive awss3.Bucket
}

func (d deployment) newData(root awscdk.Stack) data {
	stack := awscdk.NewNestedStack(root, jsii.String("Data"), &awscdk.NestedStackProps{
		Description: jsii.String("Fleetline's state: the database, the secrets and the receipt archive"),
	})
	state := data{privateKey: d.newKey(stack, "PrivateKey", "the database, the archive and the private secrets")}
	state.secrets = d.newSecrets(stack, state.privateKey, d.newKey(stack, "PublicKey", "the public function's secrets"))
	state.network = d.newNetwork(stack)
	state.archive = d.newArchive(stack, state.privateKey)
	if d.Aurora() {
		state.cluster = d.newCluster(stack, state)
		state.databaseAddress = state.cluster.address()
	} else {
		state.databaseAddress = d.externalAddress()
	}
	return state
}

func (d deployment) newKey(scope constructs.Construct, id, protects string) awskms.IKey {
	return awskms.NewKey(scope, &id, &awskms.KeyProps{
		Description:       jsii.String(d.Name() + ": " + protects),
		EnableKeyRotation: jsii.Bool(true),
		RemovalPolicy:     d.removalPolicy(),
	})
}

func (d deployment) newArchive(scope constructs.Construct, key awskms.IKey) awss3.Bucket {
	accessLogs := privateBucket(d.removalPolicy())
	accessLogs.LifecycleRules = &[]*awss3.LifecycleRule{{Expiration: days(365)}}

	archive := privateBucket(d.removalPolicy())
	archive.Versioned = jsii.Bool(true)
	archive.Encryption, archive.EncryptionKey, archive.BucketKeyEnabled = awss3.BucketEncryption_KMS, key, jsii.Bool(true)
	archive.ServerAccessLogsBucket = awss3.NewBucket(scope, jsii.String("ArchiveAccessLogs"), accessLogs)
	if d.ArchiveLockDays > 0 {
		// Governance mode, because compliance mode can never be undone. The account's owner may still choose it.
		archive.ObjectLockDefaultRetention = awss3.ObjectLockRetention_Governance(days(d.ArchiveLockDays))
		archive.RemovalPolicy, archive.AutoDeleteObjects = awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE, nil
		key.ApplyRemovalPolicy(awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE)
	}
	return awss3.NewBucket(scope, jsii.String("Archive"), archive)
}

func privateBucket(removal awscdk.RemovalPolicy) *awss3.BucketProps {
	return &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(),
		Encryption:        awss3.BucketEncryption_S3_MANAGED,
		EnforceSSL:        jsii.Bool(true),
		MinimumTLSVersion: jsii.Number(1.2),
		RemovalPolicy:     removal,
		AutoDeleteObjects: jsii.Bool(removal == awscdk.RemovalPolicy_DESTROY),
	}
}

func (d deployment) newLogGroup(scope constructs.Construct, id string) awslogs.LogGroup {
	retention := awslogs.RetentionDays_ONE_MONTH
	if d.Protected() {
		retention = awslogs.RetentionDays_ONE_YEAR
	}
	return awslogs.NewLogGroup(scope, &id, &awslogs.LogGroupProps{Retention: retention, RemovalPolicy: d.logsRemovalPolicy()})
}

// logsRemovalPolicy keeps prod's logs even when a first deployment rolls back, since they say why it did.
func (d deployment) logsRemovalPolicy() awscdk.RemovalPolicy {
	if d.Protected() {
		return awscdk.RemovalPolicy_RETAIN
	}
	return awscdk.RemovalPolicy_DESTROY
}
