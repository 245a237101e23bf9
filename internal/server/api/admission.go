package api

import (
	"context"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
)

// Admission describes an accepted WebSocket client. With it, the process that pushes events
// can tell when the credential is revoked or expires, without storing the credential.
type Admission struct {
	Caller scope.Caller
	// KeyID is nil for an OIDC token.
	KeyID *uuid.UUID
	// ExpiresAt is nil for a key that never expires.
	ExpiresAt *time.Time
}

// AdmitStream checks the headers of a WebSocket handshake.
func (s *Services) AdmitStream(ctx context.Context, header http.Header) (Admission, error) {
	caller, err := s.Authorize(ctx, header, scope.Read)
	if err != nil {
		return Admission{}, err
	}
	secret, _, _ := scope.SplitCredential(router.Credential(header))
	key, err := s.Keys.Find(ctx, secret)
	if err != nil {
		return Admission{}, err
	}
	if key != nil {
		return Admission{Caller: caller, KeyID: &key.ID, ExpiresAt: key.ExpiresAt}, nil
	}
	expiry, err := expiryOf(secret)
	return Admission{Caller: caller, ExpiresAt: &expiry}, err
}

// expiryOf returns when a token expires. The token must have been verified already.
func expiryOf(token string) (time.Time, error) {
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	})
	if err != nil {
		return time.Time{}, err
	}
	var claims jwt.Claims
	err = parsed.UnsafeClaimsWithoutVerification(&claims)
	return claims.Expiry.Time(), err
}
