// Package secrets reads AWS Secrets Manager.
package secrets

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// readTimeout leaves a request time to connect with the last password.
const readTimeout = 4 * time.Second

// Manager reads secrets by ARN.
type Manager struct {
	client *secretsmanager.Client
	log    *slog.Logger
}

// New returns a manager.
func New(config aws.Config, log *slog.Logger) Manager {
	return Manager{client: secretsmanager.NewFromConfig(config), log: log}
}

// Text returns a secret's current value.
func (m Manager) Text(ctx context.Context, arn string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	secret, err := m.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &arn})
	if err != nil {
		return "", fmt.Errorf("read the secret %s: %w", arn, err)
	}
	if aws.ToString(secret.SecretString) == "" {
		return "", fmt.Errorf("the secret %s holds no text", arn)
	}
	return *secret.SecretString, nil
}

// Login is a database user, in the form that RDS gives its secrets.
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// Login returns the login that a secret holds now.
func (m Manager) Login(ctx context.Context, arn string) (Login, error) {
	text, err := m.Text(ctx, arn)
	if err != nil {
		return Login{}, err
	}
	var login Login
	// The decoder's error is dropped, because it may quote the secret.
	if wire.Unmarshal([]byte(text), &login) != nil || login.Username == "" || login.Password == "" {
		return Login{}, fmt.Errorf(`the secret %s must be JSON with a "username" and a "password"`, arn)
	}
	return login, nil
}

// WatchLogin returns the login that a secret holds, and a function that reads its
// password afresh, to be called for each new connection. While Secrets Manager
// cannot be read, that function returns the last password it saw.
func (m Manager) WatchLogin(ctx context.Context, arn string) (Login, func(context.Context) string, error) {
	first, err := m.Login(ctx, arn)
	if err != nil {
		return Login{}, nil, err
	}
	var mu sync.Mutex
	last := first.Password
	return first, func(ctx context.Context) string {
		current, err := m.Login(ctx, arn)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			m.log.WarnContext(ctx, "connecting with the last known password", "error", err)
			return last
		}
		last = current.Password
		return last
	}, nil
}
