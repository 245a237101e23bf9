// Package oidc turns an identity provider's bearer tokens into callers.
package oidc

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/trust"
)

const issuerTimeout = 5 * time.Second

// Settings name an issuer, and say how its claims map to a caller.
type Settings struct {
	Issuer   string
	Audience string
	// Tenant is the one tenant that this issuer speaks for.
	Tenant       string
	ProjectClaim string
	// DefaultProject serves tokens without the project claim. Empty refuses them.
	DefaultProject string
	AgentClaim     string
	// RolesClaim holds a list, or words separated by spaces.
	RolesClaim string
	// RolePrefix marks the entries meant for Fleetline, as in "fleetline:read".
	RolePrefix string
}

// Projects creates the project that a token names, if it is new, and refuses one that is not open.
type Projects interface {
	AddProject(ctx context.Context, tenant, project string) error
}

// Verifier checks tokens. It first contacts the issuer when a token arrives, so
// an issuer that is down keeps neither the server nor API keys from working.
type Verifier struct {
	Settings Settings
	Projects Projects
	Now      func() time.Time

	discovered atomic.Pointer[oidc.IDTokenVerifier]
	// openAt holds when each project was last found open.
	openAt sync.Map
}

// Issuer returns the issuer's URL.
func (v *Verifier) Issuer() string { return v.Settings.Issuer }

// Scopes lists the roles that the MCP tools use. Clients ask the issuer for all that is listed, so
// those of operators and auditors are left out, unless one of them is also wanted.
func (v *Verifier) Scopes(also scope.Role) []string {
	roles := []scope.Role{scope.Read, scope.Write, scope.Review, scope.Fly}
	if also != "" && !slices.Contains(roles, also) {
		roles = append(roles, also)
	}
	var scopes []string
	for _, role := range roles {
		scopes = append(scopes, v.Settings.RolePrefix+string(role))
	}
	return scopes
}

// Authenticate returns the caller that a token stands for.
func (v *Verifier) Authenticate(ctx context.Context, token string) (scope.Caller, error) {
	verifier, err := v.discover(ctx)
	if err != nil {
		return scope.Caller{}, fault.New(fault.Unavailable, "issuer_unavailable", "the token's issuer cannot be reached; try again shortly").Because(err)
	}
	verified, err := verifier.Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return scope.Caller{}, refuse("it has expired; get a new one")
	}
	var claims map[string]any
	if err != nil || verified.Claims(&claims) != nil {
		return scope.Caller{}, refuse("it must be signed by %s for the audience %q", v.Settings.Issuer, v.Settings.Audience)
	}
	caller, err := v.Settings.callerOf(claims)
	if err != nil {
		return scope.Caller{}, err
	}
	now := v.Now()
	if at, known := v.openAt.Load(caller.Project); !known || now.Sub(at.(time.Time)).Abs() >= trust.RevocationDelay {
		if err := v.Projects.AddProject(ctx, caller.Tenant, caller.Project); err != nil {
			return scope.Caller{}, err
		}
		v.openAt.Store(caller.Project, now)
	}
	return caller, nil
}

func (v *Verifier) discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	if verifier := v.discovered.Load(); verifier != nil {
		return verifier, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: issuerTimeout}), v.Settings.Issuer)
	if err != nil {
		return nil, err
	}
	v.discovered.Store(provider.Verifier(&oidc.Config{ClientID: v.Settings.Audience, Now: v.Now}))
	return v.discovered.Load(), nil
}

func (s Settings) callerOf(claims map[string]any) (scope.Caller, error) {
	project, named := claims[s.ProjectClaim].(string)
	if _, present := claims[s.ProjectClaim]; !named && !present {
		project = s.DefaultProject
	}
	agent, _ := claims[s.AgentClaim].(string)
	granted := words(claims[s.RolesClaim])
	roles := slices.DeleteFunc(scope.AllRoles(), func(role scope.Role) bool {
		return !slices.Contains(granted, s.RolePrefix+string(role))
	})
	if len(roles) == 0 {
		return scope.Caller{}, fault.New(fault.Forbidden, "missing_role",
			"the token's %q claim grants no role, such as %q", s.RolesClaim, s.RolePrefix+string(scope.Read))
	}
	caller, err := trust.NewCaller(s.Tenant, project, agent, roles)
	if err != nil {
		return scope.Caller{}, refuse("its %s (the project comes from the claim %q, the agent from %q)",
			fault.From(err).Detail, s.ProjectClaim, s.AgentClaim)
	}
	return caller, nil
}

func words(claim any) []string {
	switch claim := claim.(type) {
	case string:
		return strings.Fields(claim)
	case []any:
		var all []string
		for _, entry := range claim {
			if word, ok := entry.(string); ok {
				all = append(all, word)
			}
		}
		return all
	}
	return nil
}

func refuse(format string, args ...any) error {
	return fault.New(fault.Unauthenticated, "invalid_token", "the token is not valid: "+format, args...)
}
