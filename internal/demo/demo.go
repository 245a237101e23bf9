// Package demo plays an invented scene in a tenant of its own, as a client of the public API.
//
// Nothing in it is staged: the race goes to whoever the database lets through, and the maneuver
// to whichever episode is recalled. Its only state of its own is the last race and the brokers.
package demo

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// The demo's projects: one for its memory, and one for each operator.
const (
	memoryProject = "demo"
	kestrel       = "kestrel"
	orbital       = "orbital"
	heron         = "heron"
)

// Projects lists the demo tenant's projects.
var Projects = []string{memoryProject, kestrel, orbital, heron}

// Viewer holds the demo's key. As an auditor it sees every operator's flights.
var Viewer = scope.Caller{Tenant: scope.DemoTenant, Project: memoryProject, Agent: "visitor", Roles: scope.AllRoles()}

// Cast gives a client that calls the API as one of the demo tenant's agents.
type Cast func(project, agent string, roles ...scope.Role) client.Client

// Store keeps the demo's state where every server process sees it.
type Store interface {
	once.Log
	// AddProjects creates the demo tenant and its projects if they are new.
	AddProjects(ctx context.Context, projects []string, at time.Time) error
	// LastRace returns nil before the first race.
	LastRace(ctx context.Context) (*Race, error)
	SaveRace(ctx context.Context, request once.Request, ran event.Event, race Race) error
	// Brokers lists the brokers that have ever changed state.
	Brokers(ctx context.Context) ([]Broker, error)
	SaveBrokers(ctx context.Context, request once.Request, change event.Event, changed []Broker, reply any) error
}

// Service serves the demo's routes.
type Service struct {
	Store Store
	As    Cast
	Now   func() time.Time
}

// begin admits a write, which only the demo tenant may make.
func begin(caller scope.Caller, key, operation string, input any) (once.Request, error) {
	if caller.Tenant != scope.DemoTenant {
		return once.Request{}, fault.New(fault.Forbidden, "not_the_demo_tenant",
			"the demo's routes work only with a key of the demo tenant, so that nothing invented reaches a real sky")
	}
	return once.NewRequest(caller, key, operation, input)
}

func (s *Service) event(caller scope.Caller, eventType, subjectID string) event.Event {
	happened := event.New(caller, eventType, subjectID, s.Now())
	happened.Audience = event.ForTenant
	return happened
}
