// Package router is the HTTP machinery behind every route: authentication, limits on
// bodies and time, JSON, errors and the OpenAPI document. It knows no domain, and has
// no routes of its own. Those are in packages api, public and demo.
package router

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Function names the Lambda function that serves a route on AWS.
type Function string

// Route is one operation of the API.
type Route struct {
	Method  string
	Path    string
	Summary string
	// Function is empty for a route that only a long-running server can serve.
	Function Function
	// Open routes need no credential.
	Open bool
	// Role is what the caller must hold. If it is empty, any authenticated caller
	// gets through, and the handler checks the role for each action.
	Role scope.Role
	// OrAdmin lets the admin role stand in for Role.
	OrAdmin bool
	// Idempotent routes need an Idempotency-Key header.
	Idempotent bool
	// Query documents the query parameters.
	Query []Parameter
	// MaxBodyBytes replaces the default limit of 1 MiB.
	MaxBodyBytes int64
	BodyCost     BodyCost
	// MaxReplyBytes, unless it is zero, limits a JSON reply.
	MaxReplyBytes int
	// LongRunning routes, such as streams and imports, have no request timeout.
	LongRunning bool
	Priority    Priority
	// IsUrgent, if set, tells from the start of its body whether a request is Urgent.
	IsUrgent func(start []byte) bool
	Handler  Handler
	// TenantChecks holds extra checks, by tenant, that run just before the handler.
	// A request from any other tenant never reaches them.
	TenantChecks map[string]func(context.Context, *Call) error
}

// Parameter is a query parameter.
type Parameter struct {
	Name, Description string
	Required          bool
}

// Pattern returns the route as net/http and API Gateway both spell it.
func (r Route) Pattern() string { return r.Method + " " + r.Path }

// muxPattern keeps net/http from treating "/" as a prefix of every path.
func (r Route) muxPattern() string {
	if r.Path == "/" {
		return r.Pattern() + "{$}"
	}
	return r.Pattern()
}
