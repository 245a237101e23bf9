// Package hosted wires Fleetline for AWS, where each program gets its settings
// from the variables in package env and its secrets from Secrets Manager.
// It holds what the programs share. What only some need, such as Bedrock, S3 and the demo, is kept out.
package hosted

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/internal/run/aws/secrets"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/model"
)

// Process is what every hosted program starts with.
type Process struct {
	Log     *slog.Logger
	AWS     aws.Config
	Secrets secrets.Manager
}

// Start begins a program.
func Start(name string) *Process {
	// Requests that succeed are logged at the debug level, and here every request is wanted.
	p := &Process{Log: slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: slog.LevelDebug})).With("program", name)}
	var err error
	p.AWS, err = config.LoadDefaultConfig(context.Background())
	p.ExitOn(err)
	p.Secrets = secrets.New(p.AWS, p.Log)
	return p
}

// ExitOn ends the program on an error that a retry would not fix.
func (p *Process) ExitOn(err error) {
	if err != nil {
		p.Log.Error("cannot start", "error", err)
		os.Exit(1)
	}
}

// Setting returns a variable that the program cannot do without.
func (p *Process) Setting(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		p.ExitOn(fmt.Errorf("%s is not set; the stack sets it, so deploy the stack and its code together", variable))
	}
	return value
}

// Connect opens a pool as identity, which reads its password again for each new connection.
func (p *Process) Connect(ctx context.Context, identity grants.Identity, connections int) (*store.DB, error) {
	address, password, err := p.Login(ctx, identity, connections)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, address, store.WithPassword(password))
}

// Login returns identity's database URL, and a function that reads its current password, which may be rotated.
func (p *Process) Login(ctx context.Context, identity grants.Identity, connections int) (string, func(context.Context) string, error) {
	login, password, err := p.Secrets.WatchLogin(ctx, p.Setting(env.LoginSecret(identity)))
	if err != nil {
		return "", nil, err
	}
	address := p.DatabaseURL(login)
	query := address.Query()
	query.Set("pool_max_conns", strconv.Itoa(connections))
	address.RawQuery = query.Encode()
	return address.String(), password, nil
}

// DatabaseURL returns the deployment's database address with a login in it.
func (p *Process) DatabaseURL(login secrets.Login) *url.URL {
	address, err := url.Parse(p.Setting(env.DatabaseAddress))
	p.ExitOn(err)
	address.User = url.UserPassword(login.Username, login.Password)
	return address
}

// SigningKey returns the key in the secret that variable names.
func (p *Process) SigningKey(ctx context.Context, variable string, purpose signing.Purpose) (*signing.Key, error) {
	secret, err := p.Secrets.Text(ctx, p.Setting(variable))
	if err != nil {
		return nil, err
	}
	return signing.KeyFromSecret(secret, purpose)
}

// Models loads the layer's model, which must have the digest that was deployed. Unlike a local instance, it never
// falls back to the hash embedder. The library keeps other models in the one folder that a function may write to.
func (p *Process) Models(ctx context.Context) (model.Embedder, search.Library, error) {
	loaded, err := model.Load(ctx, model.Options{
		Dir: p.Setting(env.ModelDir), SHA256: p.Setting(env.ModelSHA256), CacheDir: filepath.Join(os.TempDir(), "models"),
	})
	return loaded.Embedder, loaded.Library, err
}
