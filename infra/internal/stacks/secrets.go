package stacks

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
)

const (
	secretLength = 52
	auroraAdmin  = schema.DefaultLoginPrefix + "_" + env.Administrator
)

// secret is a secret, with the variable through which a program finds it.
type secret struct {
	awssecretsmanager.ISecret
	variable string
}

type secrets struct {
	administrator secret
	logins        map[grants.Identity]secret

	receiptKey, checkpointKey, adminKey secret
	// origin proves to the public function that a request came through CloudFront.
	origin secret
}

func (d deployment) newSecrets(scope constructs.Construct, privateKey, publicKey awskms.IKey) secrets {
	const onDemand = "Rotated on demand, as docs/deploy.md describes: "
	generate := func(name, variable string, key awskms.IKey, username, whyNotScheduled string) secret {
		generator := &awssecretsmanager.SecretStringGenerator{PasswordLength: jsii.Number(secretLength), ExcludePunctuation: jsii.Bool(true)}
		if username != "" {
			generator.SecretStringTemplate = jsii.String(fmt.Sprintf(`{"username":%q}`, username))
			generator.GenerateStringKey = jsii.String("password")
		}
		made := awssecretsmanager.NewSecret(scope, jsii.String("Secret-"+name), &awssecretsmanager.SecretProps{
			SecretName:           jsii.String(fmt.Sprintf("fleetline/%s/%s", d.Environment, name)),
			GenerateSecretString: generator, EncryptionKey: key, RemovalPolicy: d.removalPolicy(),
		})
		suppress(made, "SMG4", onDemand+whyNotScheduled)
		return secret{made, variable}
	}
	const password = "programs read the password for each new connection, and the migration sets it in the database."
	const signer = "a new signing key is an event that auditors must be told of."

	all := secrets{
		logins:        map[grants.Identity]secret{},
		receiptKey:    generate("receipt-key", env.ReceiptKeySecret, privateKey, "", signer),
		checkpointKey: generate("checkpoint-key", env.CheckpointKeySecret, privateKey, "", signer),
		adminKey:      generate("admin-key", env.AdminKeySecret, privateKey, "", "this key only issues the first others, and is then revoked."),
		origin:        generate("origin", env.OriginSecret, publicKey, "", "CloudFront reads it only when it is deployed, and it guards no private data."),
	}
	logins := schema.Logins{Prefix: schema.DefaultLoginPrefix}
	for _, identity := range grants.Identities() {
		key := privateKey
		if identity == grants.Publication {
			key = publicKey
		}
		all.logins[identity] = generate("login/"+string(identity), env.LoginSecret(identity), key, logins.User(identity), password)
	}
	if d.Aurora() {
		all.administrator = generate("login/"+env.Administrator, env.LoginSecret(env.Administrator), privateKey, auroraAdmin,
			"only the migration uses it, from inside the VPC.")
	} else {
		external := awssecretsmanager.Secret_FromSecretCompleteArn(scope, jsii.String("ExternalAdministrator"), &d.DatabaseSecret)
		all.administrator = secret{external, env.LoginSecret(env.Administrator)}
	}
	return all
}

// allowReading is narrower than the CDK's GrantRead, which lets the reader
// decrypt whatever the key protects in Secrets Manager.
func (s secret) allowReading(role awsiam.IRole) {
	allow(role, s.SecretArn(), "secretsmanager:GetSecretValue")
	if key := s.EncryptionKey(); key != nil {
		allowIf(role, key.KeyArn(), map[string]any{"kms:EncryptionContext:SecretARN": s.SecretArn()}, "kms:Decrypt")
	}
}
