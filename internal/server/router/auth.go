package router

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Authorize returns the caller whose credential is in header, if it holds role. An empty role admits any caller.
func (rt *Router) Authorize(ctx context.Context, header http.Header, role scope.Role) (scope.Caller, error) {
	credential, project, namesProject := scope.SplitCredential(Credential(header))
	if credential == "" {
		return scope.Caller{}, fault.New(fault.Unauthenticated, "missing_key", "send a key in the header Authorization: Bearer KEY")
	}
	authenticate := rt.AuthenticateKey
	// A JWT has three parts, and a key has no dot.
	if rt.Access.Tokens != nil && strings.Count(credential, ".") == 2 {
		authenticate = rt.Access.Tokens.Authenticate
	}
	caller, err := authenticate(ctx, credential)
	if err == nil && namesProject && rt.EnterProject != nil {
		caller, err = rt.EnterProject(ctx, caller, project)
	}
	if err == nil && role != "" {
		err = caller.Require(role)
	}
	return caller, err
}

func (rt *Router) authorizeFor(ctx context.Context, header http.Header, route Route) (scope.Caller, error) {
	caller, err := rt.Authorize(ctx, header, "")
	if err != nil || route.Role == "" || route.OrAdmin && caller.Has(scope.Admin) {
		return caller, err
	}
	return caller, caller.Require(route.Role)
}

// Credential returns the API key or token that a request carries, or "".
func Credential(header http.Header) string {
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

// throttle limits the rate of each agent, across all of its credentials.
func (rt *Router) throttle(caller scope.Caller) error {
	if rt.Access.CallerLimit == nil {
		return nil
	}
	return rt.Access.CallerLimit.Allow(caller.Tenant+"\x00"+caller.Project+"\x00"+caller.Agent, time.Now())
}
