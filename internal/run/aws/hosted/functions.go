package hosted

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/run/aws/gateway"
	"github.com/fleetline/fleetline/internal/run/aws/hosted/env"
	"github.com/fleetline/fleetline/internal/run/aws/metrics"
	"github.com/fleetline/fleetline/internal/run/aws/sockets"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/socketdb"
)

const (
	// functionConnections is small because every instance of every function has a pool of its own.
	functionConnections = 2
	// initPatience fits, with loading the model, in the 10 s that Lambda gives a function to start.
	initPatience = 6 * time.Second
)

// Addition adds to a function's parts what the other functions do not link.
type Addition func(*Process, *app.Parts)

// ServeRoutes is the main of a function that the route table names. It never returns.
func ServeRoutes(function api.Function, additions ...Addition) {
	p := Start(string(function))
	parts := p.parts(function.Needs())
	for _, add := range additions {
		add(p, &parts)
	}
	handler := p.whenReady(func(ctx context.Context) (http.Handler, error) {
		services, db, err := p.services(ctx, parts, function.Needs())
		if err != nil {
			return nil, err
		}
		return p.reportContention(db, api.NewHandler(services, api.RoutesOf(function))), nil
	})
	if function == api.FunctionGeneral {
		handler = api.WithPages(&api.Services{Log: p.Log, StreamURL: os.Getenv(env.StreamURL)}, handler)
	}
	gateway.ServeHTTP(handler)
}

// ServeSockets is the main of the function behind the WebSocket API. It never returns.
func ServeSockets() {
	p := Start("sockets")
	parts := p.parts(api.Needs{})
	sockets.Serve(p.Log, untilReady(p, func(ctx context.Context) (sockets.Door, error) {
		services, db, err := p.services(ctx, parts, api.Needs{})
		if err != nil {
			return sockets.Door{}, err
		}
		return sockets.Door{Admit: services.AdmitStream, Store: socketdb.Store{DB: db}}, nil
	}))
}

// parts returns those that need no network.
func (p *Process) parts(needs api.Needs) app.Parts {
	access, err := app.AccessFromEnvironment(os.Getenv)
	p.ExitOn(err)
	parts := app.Parts{Log: p.Log, Access: access}
	if needs.Embedder {
		parts.Embedder, err = p.embedder(context.Background())
		p.ExitOn(err)
	}
	return parts
}

func (p *Process) services(ctx context.Context, parts app.Parts, needs api.Needs) (services *api.Services, db *store.DB, err error) {
	if needs.ReceiptKey {
		if parts.ReceiptKey, err = p.SigningKey(ctx, env.ReceiptKeySecret, signing.ForReceipts); err != nil {
			return nil, nil, err
		}
	}
	if parts.DB, err = p.Connect(ctx, grants.Runtime, functionConnections); err != nil {
		return nil, nil, err
	}
	if services, err = app.NewServices(ctx, parts); err != nil {
		parts.DB.Close()
		return nil, nil, err
	}
	services.StreamURL = os.Getenv(env.StreamURL)
	return services, parts.DB, nil
}

// whenReady answers 503 until build has worked.
func (p *Process) whenReady(build func(context.Context) (http.Handler, error)) http.Handler {
	ready := untilReady(p, build)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler, err := ready(r.Context())
		if err != nil {
			p.Log.ErrorContext(r.Context(), "request", "request_id", w.Header().Get(api.RequestIDHeader), "error", err)
			api.Refuse(w, err)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// untilReady builds now, and if that fails, again for each request until it works.
// So a function that starts during an outage answers 503 and then recovers, where
// exiting would leave the gateway to answer 500. Lambda sends one request at a time.
func untilReady[T any](p *Process, build func(context.Context) (T, error)) func(context.Context) (T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), initPatience)
	defer cancel()
	built, err := build(ctx)
	if err != nil {
		p.Log.Warn("not ready", "error", err)
	}
	return func(ctx context.Context) (T, error) {
		if err != nil {
			built, err = build(ctx)
		}
		if err != nil && fault.From(err).Kind != fault.Unavailable {
			return built, fault.New(fault.Unavailable, "not_ready", "the service cannot start; try again shortly").Because(err)
		}
		return built, err
	}
}

// reportContention reports after each request, since a function does nothing between them.
func (p *Process) reportContention(db *store.DB, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		retries, exhausted := db.Contention.Retries.Swap(0), db.Contention.Exhausted.Swap(0)
		if retries+exhausted > 0 {
			metrics.Report(r.Context(), p.Log, map[metrics.Metric]float64{
				metrics.Retries: float64(retries), metrics.RetriesExhausted: float64(exhausted),
			})
		}
	})
}
