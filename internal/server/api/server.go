package api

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

// requestDeadline leaves time to answer before API Gateway's 30 s are up.
const requestDeadline = 28 * time.Second

// RequestIDHeader carries the id that a request has in the log.
const RequestIDHeader = "X-Request-Id"

// NewHandler serves routes.
func NewHandler(services *Services, routes []Route) http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.muxPattern(), func(w http.ResponseWriter, r *http.Request) { services.serve(route, w, r) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { services.Access.refuseUnrouted(mux, w, r) })
	return services.Access.guard(mux)
}

func (r Route) muxPattern() string {
	if r.Path == "/" {
		return r.Pattern() + "{$}" // or net/http would give it every path
	}
	return r.Pattern()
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

func (s *Services) serve(route Route, w http.ResponseWriter, r *http.Request) {
	started := time.Now()
	// A front end such as API Gateway may have named the request already.
	requestID := cmp.Or(w.Header().Get(RequestIDHeader), rand.Text())
	w.Header().Set(RequestIDHeader, requestID)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	r.Body = http.MaxBytesReader(w, r.Body, route.maxBodyBytes())
	limitPatience(route, w, r)

	reply := &statusRecorder{ResponseWriter: w}
	level, details := slog.LevelDebug, []slog.Attr{}
	if err := s.run(route, reply, r); err != nil {
		failure := faultOf(err)
		details = append(details, slog.String("code", failure.Code))
		// A 4xx's detail may quote the caller's text, so only our own failures are logged in full.
		if statusOf[failure.Kind] >= http.StatusInternalServerError && r.Context().Err() == nil {
			level, details = slog.LevelError, append(details, slog.Any("error", err))
		}
		if failure.Kind == fault.Unauthenticated {
			w.Header().Set("WWW-Authenticate", s.Access.challenge(r))
		}
		if reply.status == 0 {
			s.Access.writeProblem(reply, statusOf[failure.Kind], failure)
		}
	}
	s.Log.LogAttrs(r.Context(), level, "request", append(details,
		slog.String("request_id", requestID), slog.String("route", route.Pattern()),
		slog.Int("status", reply.status), slog.Int64("duration_ms", time.Since(started).Milliseconds()))...)
}

func (s *Services) run(route Route, w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
	}()
	ctx := r.Context()
	if !route.Unhurried {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestDeadline)
		defer cancel()
	}
	call := &Call{Services: s, Request: r, Writer: w, maxBodyBytes: route.maxBodyBytes()}
	if member, isCast := ctx.Value(castMember{}).(scope.Caller); isCast {
		call.Caller = member
		if route.Role != "" && !member.Has(route.Role) {
			return member.Require(route.Role)
		}
	} else if !route.Open {
		if call.Caller, err = s.authorize(ctx, route, r); err != nil {
			return err
		}
		if err := s.throttle(call.Caller); err != nil {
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
	leave, err := call.awaitRoom(ctx, route)
	if err != nil {
		return err
	}
	defer leave()
	return route.Handler.serve(ctx, call)
}

// checkURL refuses what the database cannot hold as text, for every route at once.
func checkURL(u *url.URL) error {
	query, err := url.QueryUnescape(u.RawQuery)
	if text := u.Path + query; err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fault.New(fault.Malformed, "malformed_url", "the URL has a bad escape, a NUL character or invalid UTF-8")
	}
	return nil
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Write(data []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	return r.ResponseWriter.Write(data)
}

// Unwrap lets streams flush and WebSockets take over the connection.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
