package standalone

import (
	"context"
	"fmt"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/trust"
)

// SigningKey returns the data directory's key for a purpose, made on first use.
func (s *Server) SigningKey(purpose signing.Purpose) (*signing.Key, error) {
	secret, err := s.Dir.Secret(string(purpose), signing.NewSecret)
	if err != nil {
		return nil, err
	}
	key, err := signing.KeyFromSecret(secret, purpose)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; put it back from a backup, or remove it to sign with a new key", s.Dir.SecretPath(string(purpose)), err)
	}
	return key, nil
}

// KeyFor returns the API key that the data directory keeps under name. It is
// issued to holder on first use, and is the same after every restart.
func (s *Server) KeyFor(ctx context.Context, name string, holder scope.Caller) (string, error) {
	secret, err := s.Dir.Secret(name, trust.NewSecret)
	if err != nil {
		return "", err
	}
	_, err = s.Services.Keys.Register(ctx, holder, secret)
	return secret, err
}
