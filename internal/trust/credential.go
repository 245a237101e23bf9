package trust

import (
	"context"
	"net/url"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Enter returns the caller as it is in the project that its credential names.
// Anyone may name their own project. Only an admin may name another, and keeps its agent and roles there.
func (t Tenants) Enter(ctx context.Context, caller scope.Caller, escapedProject string) (scope.Caller, error) {
	project, err := url.PathUnescape(escapedProject)
	switch {
	case err != nil:
		return scope.Caller{}, fault.Field("project", "must be percent-encoded after the key")
	case project == caller.Project:
		return caller, nil
	case !caller.Has(scope.Admin):
		return scope.Caller{}, fault.New(fault.Forbidden, "scope_mismatch",
			"this key belongs to project %q, and only an admin may work in another", caller.Project)
	}
	if caller.Project, err = CheckProjectName(project); err != nil {
		return scope.Caller{}, err
	}
	_, exists, err := t.Store.Project(ctx, caller.Tenant, caller.Project)
	if err != nil {
		return scope.Caller{}, err
	}
	if !exists {
		return scope.Caller{}, fault.Missing("project %q", caller.Project)
	}
	return caller, nil
}
