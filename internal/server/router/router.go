package router

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// requestTimeout leaves time to answer before API Gateway's 30 s are up.
const requestTimeout = 28 * time.Second

// RequestIDHeader carries the id that a request has in the log.
const RequestIDHeader = "X-Request-Id"

// Router holds what is needed to serve any route.
type Router struct {
	Log      *slog.Logger
	Access   Access
	Capacity Capacity
	// UploadDir is where large bodies wait for their turn. Empty means the system's temporary folder.
	UploadDir string
	// Observe, if set, is told of each request once it is over.
	Observe func(Outcome)
	// AuthenticateKey returns the caller who holds an API key.
	AuthenticateKey func(ctx context.Context, key string) (scope.Caller, error)
	// EnterProject returns the caller as it is in the project that its credential names.
	// It is nil where callers are anonymous.
	EnterProject func(ctx context.Context, caller scope.Caller, escapedProject string) (scope.Caller, error)
}

// Outcome is how a request went. It says nothing of who made it.
type Outcome struct {
	// Route is the route's pattern, and Code the problem's code, if there was one.
	Route, Code string
	Status      int
	// Waited is the part of Took that was spent waiting for a turn.
	Took, Waited time.Duration
}

// Handler serves routes, and answers any other request with a problem.
func (rt *Router) Handler(routes []Route) http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.muxPattern(), func(w http.ResponseWriter, r *http.Request) { rt.serve(route, w, r) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { rt.Access.refuseUnrouted(mux, w, r) })
	return rt.Access.checkOrigin(mux)
}

// HandlerBefore serves routes, and passes any other request to next.
func (rt *Router) HandlerBefore(routes []Route, next http.Handler) http.Handler {
	mux, own := http.NewServeMux(), rt.Handler(routes)
	for _, route := range routes {
		mux.Handle(route.muxPattern(), own)
	}
	mux.Handle("/", next)
	return mux
}

func (a Access) refuseUnrouted(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		hint := "/openapi.json lists them"
		if a.Public {
			hint = "this server has only the public page's"
		}
		a.writeProblem(w, http.StatusNotFound, fault.New(fault.NotFound, "no_such_route", "there is no such route; %s", hint))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	a.writeProblem(w, http.StatusMethodNotAllowed,
		fault.New(fault.Invalid, "method_not_allowed", "this route takes %s", strings.Join(allowed, " or ")))
}

// serve runs a route, turns its error into a problem, and logs the request.
func (rt *Router) serve(route Route, w http.ResponseWriter, r *http.Request) {
	started := time.Now()
	// A front end such as API Gateway may have given the request an id already.
	requestID := cmp.Or(w.Header().Get(RequestIDHeader), rand.Text())
	w.Header().Set(RequestIDHeader, requestID)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	r.Body = http.MaxBytesReader(w, r.Body, route.maxBodyBytes())
	setDeadlines(route, w, r)

	call := &Call{Request: r, maxBodyBytes: route.maxBodyBytes(), maxReplyBytes: route.MaxReplyBytes, uploadDir: rt.UploadDir}
	defer call.untilDone.release()
	defer call.untilReply.release()
	reply := &statusRecorder{ResponseWriter: w, turn: &call.untilReply}
	call.Writer = reply

	outer, _ := r.Context().Value(outerCallKey{}).(*Call)
	outcome, level, details := Outcome{Route: route.Pattern()}, slog.LevelDebug, []slog.Attr{}
	if err := rt.run(route, call, outer); err != nil {
		failure := faultOf(err)
		outcome.Code, details = failure.Code, append(details, slog.String("code", failure.Code))
		// A 4xx's detail may quote the caller's text, so only our own failures are logged in full.
		if statusOf[failure.Kind] >= http.StatusInternalServerError && failure.Code != codeBusy && r.Context().Err() == nil {
			level, details = slog.LevelError, append(details, slog.Any("error", err))
		}
		rt.Access.challenge(w, r, failure, route.Role)
		if reply.status == 0 {
			rt.Access.writeProblem(reply, statusOf[failure.Kind], failure)
		}
	}
	outcome.Status, outcome.Took, outcome.Waited = cmp.Or(reply.status, http.StatusOK), time.Since(started), call.waited
	if rt.Observe != nil && outer == nil {
		rt.Observe(outcome)
	}
	rt.Log.LogAttrs(r.Context(), level, "request", append(details,
		slog.String("request_id", requestID), slog.String("route", outcome.Route),
		slog.Int("status", outcome.Status), slog.Int64("duration_ms", outcome.Took.Milliseconds()))...)
}

// run makes the checks that every route shares, and then calls its handler. outer is nil unless the call is Within another.
func (rt *Router) run(route Route, call, outer *Call) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
	}()
	r := call.Request
	ctx := r.Context()
	if !route.LongRunning {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	if !route.Open {
		if call.Caller, err = rt.authorizeFor(ctx, r.Header, route); err != nil {
			return err
		}
	}
	if err := checkURL(r.URL); err != nil {
		return err
	}
	if route.Idempotent {
		call.IdempotencyKey = cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("X-Idempotency-Key"))
		if call.IdempotencyKey == "" {
			return fault.New(fault.Malformed, "idempotency_key_required",
				"the Idempotency-Key header is required: any text that is unique to this request, such as a UUID")
		}
	}
	if outer == nil {
		if err := rt.admit(ctx, route, call); err != nil {
			return err
		}
	}
	if check := route.TenantChecks[call.Caller.Tenant]; check != nil {
		if err := check(ctx, call); err != nil {
			return err
		}
	}
	return route.Handler.Serve(ctx, call)
}

// checkURL refuses what the database cannot hold as text, for every route at once.
func checkURL(u *url.URL) error {
	query, err := url.QueryUnescape(u.RawQuery)
	if text := u.Path + query; err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fault.New(fault.Malformed, "malformed_url", "the URL has a bad escape, a NUL character or invalid UTF-8")
	}
	return nil
}

// statusRecorder notes a reply's status, and ends the request's turn when the reply starts.
type statusRecorder struct {
	http.ResponseWriter
	status int
	turn   *holdings
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.turn.release()
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Write(data []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	r.turn.release()
	return r.ResponseWriter.Write(data)
}

// Unwrap lets streams flush and WebSockets take over the connection.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
