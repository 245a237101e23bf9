package trust

import (
	"context"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// ProjectDeleted is the type of the event after which a project's earlier claims and conflicts may be gone.
const ProjectDeleted = "project.deleted"

// Holdings says what a project has.
type Holdings struct {
	Project   string `json:"project"`
	Chunks    int    `json:"chunks"`
	Claims    int    `json:"claims"`
	Conflicts int    `json:"conflicts"`
	Keys      int    `json:"keys"`
	// Routes and Episodes outlive the project's deletion: other projects' proofs and maneuvers rest on them.
	Routes   int `json:"routes_kept"`
	Episodes int `json:"episodes_kept"`
	// Bookings are the ids of its committed and active routes.
	Bookings []string `json:"-"`
	// Listed is false for a name that the tenant does not have.
	Listed bool `json:"-"`
}

// HasFlown reports whether the project has records in the tenant's sky. Such a project is emptied
// and keeps its name, so that an admin can still read the records and no newcomer inherits them.
func (h Holdings) HasFlown() bool { return h.Routes+h.Episodes > 0 }

// CheckDeletable refuses a project that does not exist, or has a vehicle that counts on it.
func (h Holdings) CheckDeletable() error {
	// A write that was under way during a deletion leaves rows without a project. Deleting again takes them.
	if !h.Listed && h.Chunks+h.Claims == 0 {
		return fault.Missing("project %q", h.Project)
	}
	if len(h.Bookings) > 0 {
		return fault.New(fault.Conflict, "live_bookings", "project %q has live bookings, which must be completed or cancelled first: %s",
			h.Project, strings.Join(h.Bookings, ", "))
	}
	return nil
}

// DeletionStore removes projects. It needs the login that owns the schema: a server's cannot delete history.
type DeletionStore interface {
	Holdings(ctx context.Context, tenant, project string, now time.Time) (Holdings, error)
	// RevokeProjectKeys appends what revoked returns for each key that it ends, and says how many those were.
	RevokeProjectKeys(ctx context.Context, tenant, project string, revoked func(keyID string) event.Event) (int, error)
	// DeleteProject checks and deletes the project that is the event's subject, in one transaction.
	DeleteProject(ctx context.Context, deleted event.Event, check func(Holdings) error) (Holdings, error)
}

// Deleter deletes projects.
type Deleter struct {
	Store DeletionStore
	Now   func() time.Time
}

// Inspect says what deleting a project would take, or why it cannot be deleted.
func (d Deleter) Inspect(ctx context.Context, tenant, project string) (Holdings, error) {
	project, err := CheckProjectName(project)
	if err != nil {
		return Holdings{}, err
	}
	if project == scope.DefaultProject || tenant == scope.DemoTenant {
		return Holdings{}, fault.New(fault.Conflict, "reserved_project",
			"neither the project %q, which has the tenant's first admin key, nor the demo's projects can be deleted", scope.DefaultProject)
	}
	holdings, err := d.Store.Holdings(ctx, tenant, project, d.Now())
	if err != nil {
		return Holdings{}, err
	}
	return holdings, holdings.CheckDeletable()
}

// Delete removes a project's memory and keys for good, and returns what it had.
func (d Deleter) Delete(ctx context.Context, admin scope.Caller, project string) (Holdings, error) {
	holdings, err := d.Inspect(ctx, admin.Tenant, project)
	if err != nil {
		return Holdings{}, err
	}
	// The keys end first, so that no server goes on writing to the project afterwards.
	revoked, err := d.Store.RevokeProjectKeys(ctx, admin.Tenant, holdings.Project, func(keyID string) event.Event {
		return adminEvent(admin, KeyRevoked, keyID, d.Now())
	})
	if err != nil {
		return Holdings{}, err
	}
	if revoked > 0 && !wait.For(ctx, RevocationDelay) {
		return Holdings{}, ctx.Err()
	}
	return d.Store.DeleteProject(ctx, adminEvent(admin, ProjectDeleted, holdings.Project, d.Now()), Holdings.CheckDeletable)
}
