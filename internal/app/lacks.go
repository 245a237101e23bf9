package app

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/trust"
)

// Lacks is what a restored database does not have of the one that it replaces. It leaves out the demo.
type Lacks struct {
	// Projects are newer than the backup, and named as TENANT/PROJECT.
	Projects []string `json:"projects"`
	// Changes counts events by type.
	Changes map[string]int `json:"changes"`
	// Bookings are live in the replaced database, and absent or different in the restored one. The last ends last.
	Bookings []airspacedb.Booking `json:"bookings"`
}

// CheckBookings fails if the restored database could grant airspace that an operator still holds.
func (l Lacks) CheckBookings() error {
	if len(l.Bookings) == 0 {
		return nil
	}
	return fmt.Errorf("the old instance has live bookings that the backup does not hold, so their airspace could be granted twice:\n%s"+
		"The last ends at %s. Cancel or complete them in the old instance, or wait until any that never take off have lapsed, and try again. "+
		"Once their operators know not to fly, --drop-bookings goes on without them",
		l.ListBookings(), l.Bookings[len(l.Bookings)-1].EndsAt.UTC().Format(time.RFC3339))
}

// ListBookings gives a line to each booking.
func (l Lacks) ListBookings() string {
	var lines strings.Builder
	for _, b := range l.Bookings {
		fmt.Fprintf(&lines, "  route %s of %s/%s, vehicle %q, %s, ends %s\n",
			b.RouteID, b.Tenant, b.Project, b.VehicleID, b.State, b.EndsAt.UTC().Format(time.RFC3339))
	}
	return lines.String()
}

// findLacks is given old's events since the backup, and those of them that were not repeated.
func findLacks(ctx context.Context, old, db *store.DB, later, dropped []event.Event) (lacks Lacks, err error) {
	if lacks.Projects, err = newerProjects(ctx, old, db, later); err != nil {
		return lacks, err
	}
	lacks.Changes = map[string]int{}
	for _, e := range dropped {
		copied := slices.Contains([]string{search.ChunksIngested, search.ChunksRemoved, search.ChunksCaughtUp}, e.Type) &&
			!slices.Contains(lacks.Projects, e.Tenant+"/"+e.Project)
		if !copied && e.Tenant != scope.DemoTenant {
			lacks.Changes[e.Type]++
		}
	}
	lacks.Bookings, err = lostBookings(ctx, old, db)
	return lacks, err
}

func newerProjects(ctx context.Context, old, db *store.DB, later []event.Event) (names []string, err error) {
	oldProjects, err := trustdb.Store{DB: old}.AllProjects(ctx)
	if err != nil {
		return nil, err
	}
	projects, err := trustdb.Store{DB: db}.AllProjects(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range oldProjects {
		// A deleted project that has flown keeps its row.
		deletes := func(e event.Event) bool {
			return e.Type == trust.ProjectDeleted && e.Tenant == p.Tenant && e.SubjectID == p.Name && e.OccurredAt.UnixMicro() >= p.CreatedMicros
		}
		if p.Tenant != scope.DemoTenant && p.Name != scope.VerdictProject && !slices.Contains(projects, p) && !slices.ContainsFunc(later, deletes) {
			names = append(names, p.Tenant+"/"+p.Name)
		}
	}
	return names, nil
}

func lostBookings(ctx context.Context, old, db *store.DB) ([]airspacedb.Booking, error) {
	at := now()
	restored, err := airspacedb.New(db).Bookings(ctx, at)
	if err != nil {
		return nil, err
	}
	held := map[[2]string]airspacedb.Booking{}
	for _, b := range restored {
		held[[2]string{b.Tenant, b.RouteID}] = b
	}
	live, err := airspacedb.New(old).Bookings(ctx, at)
	return slices.DeleteFunc(live, func(b airspacedb.Booking) bool {
		same := held[[2]string{b.Tenant, b.RouteID}]
		return b.Tenant == scope.DemoTenant || (same.State == b.State && reflect.DeepEqual(same.Flight, b.Flight))
	}), err
}
