package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// authorize returns the caller, if it may use route.
func (s *Services) authorize(ctx context.Context, route Route, r *http.Request) (scope.Caller, error) {
	credential := credentialOf(r.Header)
	if credential == "" {
		return scope.Caller{}, fault.New(fault.Unauthenticated, "missing_key", "send a key in the header Authorization: Bearer KEY")
	}
	authenticate := s.Keys.Authenticate
	// A JWT has three parts, and a key has no dot.
	if s.Access.Tokens != nil && strings.Count(credential, ".") == 2 {
		authenticate = s.Access.Tokens.Authenticate
	}
	caller, err := authenticate(ctx, credential)
	if err == nil && route.Role != "" {
		err = caller.Require(route.Role)
	}
	return caller, err
}

// credentialOf returns the key that a request carries, or "".
func credentialOf(header http.Header) string {
	if scheme, credential, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(credential)
	}
	for protocol := range strings.SplitSeq(strings.Join(header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if credential, found := strings.CutPrefix(strings.TrimSpace(protocol), "bearer."); found {
			return credential
		}
	}
	return ""
}

// throttle holds an agent to its rate, however many credentials it has.
func (s *Services) throttle(caller scope.Caller) error {
	if s.Access.CallerLimit == nil {
		return nil
	}
	return s.Access.CallerLimit.admit(caller.Tenant+"\x00"+caller.Project+"\x00"+caller.Agent, time.Now())
}
