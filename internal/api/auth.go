package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// authorize returns the caller, if it may use route.
func (s *Services) authorize(ctx context.Context, route Route, r *http.Request) (scope.Caller, error) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if credential = strings.TrimSpace(credential); !strings.EqualFold(scheme, "Bearer") || credential == "" {
		return scope.Caller{}, fault.New(fault.Unauthenticated, "missing_key", "send a key in the header Authorization: Bearer KEY")
	}
	caller, err := s.Keys.Authenticate(ctx, credential)
	if err == nil && route.Role != "" {
		err = caller.Require(route.Role)
	}
	return caller, err
}
