package api

// This file is for what stands in front of the routes, as API Gateway's adapters do.

import (
	"context"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Refuse answers with the problem that err describes.
func Refuse(w http.ResponseWriter, err error) {
	failure := faultOf(err)
	Access{}.writeProblem(w, statusOf[failure.Kind], failure)
}

// ProblemOf describes err as a client may see it.
func ProblemOf(err error) Problem {
	failure := faultOf(err)
	status := statusOf[failure.Kind]
	return Problem{http.StatusText(status), status, failure.Code, failure.Detail}
}

// WithPages serves the control room's files, which need no database, and leaves the rest
// to next. The page can then say that the service is unavailable.
func WithPages(services *Services, next http.Handler) http.Handler {
	pages := NewHandler(services, pageRoutes())
	mux := http.NewServeMux()
	for _, route := range pageRoutes() {
		mux.Handle(route.muxPattern(), pages)
	}
	mux.Handle("/", next)
	return mux
}

// Admission lets another process stream to a caller, and stop when the credential does, without holding it.
type Admission struct {
	Caller scope.Caller
	// KeyID is nil for an OIDC token.
	KeyID *uuid.UUID
	// ExpiresAt is nil for a key that never expires.
	ExpiresAt *time.Time
}

// AdmitStream checks the headers of a WebSocket handshake.
func (s *Services) AdmitStream(ctx context.Context, header http.Header) (Admission, error) {
	caller, err := s.authorize(ctx, Route{Role: scope.Read}, &http.Request{Header: header})
	if err != nil {
		return Admission{}, err
	}
	key, err := s.Keys.Find(ctx, credentialOf(header))
	if err != nil {
		return Admission{}, err
	}
	if key != nil {
		return Admission{Caller: caller, KeyID: &key.ID, ExpiresAt: key.ExpiresAt}, nil
	}
	expiry, err := expiryOf(credentialOf(header))
	return Admission{Caller: caller, ExpiresAt: &expiry}, err
}

// expiryOf reads a token that has been verified already.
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
