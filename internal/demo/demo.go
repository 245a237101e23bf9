// Package demo plays an invented scene in a tenant of its own, as a client of the public API.
//
// Nothing in it is staged: the race goes to whoever the database lets through, and the maneuver
// to whichever episode is recalled. The only state that it keeps for itself is the last race and the brokers.
//
// The rest of the server knows nothing of the demo. A program that serves it calls Mount.
package demo

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/server/inprocess"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/demodb"
)

// The demo's projects: one for its memory, and one for each operator.
const (
	memoryProject = "demo"
	kestrel       = "kestrel"
	orbital       = "orbital"
	heron         = "heron"
)

var projects = []string{memoryProject, kestrel, orbital, heron}

// Viewer holds the demo's key. As an auditor it sees every operator's flights.
var Viewer = scope.Caller{Tenant: scope.DemoTenant, Project: memoryProject, Agent: "visitor", Roles: scope.AllRoles()}

// service serves the demo's routes and seeds its tenant.
type service struct {
	store demodb.Store
	now   func() time.Time
	// inProcess serves the whole route table to the clients that as returns.
	inProcess func() http.Handler
}

// callerKey is the context key of the agent that an in-process request is made as.
type callerKey struct{}

func newService(services *api.Services, db *store.DB) *service {
	// This router takes its caller from the context. It is never given to a listener.
	private := &router.Router{Log: services.Log, AuthenticateKey: func(ctx context.Context, _ string) (scope.Caller, error) {
		return ctx.Value(callerKey{}).(scope.Caller), nil
	}}
	return &service{
		store: demodb.Store{DB: db}, now: services.Now,
		inProcess: sync.OnceValue(func() http.Handler { return private.Handler(services.Routes) }),
	}
}

// as returns a client that calls the API in process as one of the demo tenant's agents.
// Its roles are checked like anyone's, but it has no real key, so there is none to store or leak.
func (s *service) as(project, agent string, roles ...scope.Role) client.Client {
	caller := scope.Caller{Tenant: scope.DemoTenant, Project: project, Agent: agent, Roles: roles}
	return inprocess.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.inProcess().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	}), "in-process")
}

// newWrite describes an idempotent write, and refuses it to any tenant but the demo's.
func newWrite(caller scope.Caller, key, operation string, input any) (once.Request, error) {
	if caller.Tenant != scope.DemoTenant {
		return once.Request{}, fault.New(fault.Forbidden, "not_the_demo_tenant",
			"the demo's routes work only with a key of the demo tenant, so that nothing invented reaches a real sky")
	}
	return once.NewRequest(caller, key, operation, input)
}

func (s *service) event(caller scope.Caller, eventType, subjectID string) event.Event {
	happened := event.New(caller, eventType, subjectID, s.now())
	happened.Audience = event.ForTenant
	return happened
}
