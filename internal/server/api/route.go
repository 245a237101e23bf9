// Package api is Fleetline's HTTP surface. One table of routes drives the local
// server, the Lambda functions, the API Gateway routes and the OpenAPI document.
package api

import (
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Function is the Lambda function that serves a route on AWS. Each has a main
// of the same name under functions/.
type Function string

// The functions.
const (
	FunctionRecall   Function = "recall"
	FunctionRemember Function = "remember"
	FunctionPlan     Function = "plan"
	FunctionCommit   Function = "commit"
	FunctionReceipts Function = "receipts"
	FunctionMCP      Function = "mcp"
	// FunctionCorpus serves the other routes that embed text.
	FunctionCorpus Function = "corpus"
	// FunctionGeneral serves the routes that neither embed nor sign.
	FunctionGeneral Function = "general"
	// FunctionPublic serves PublicRoutes, under the publication login.
	FunctionPublic Function = "public"
)

// Route is one operation.
type Route struct {
	Method   string
	Path     string
	Summary  string
	Function Function
	// Open routes need no credential.
	Open bool
	// Role is what the caller must hold. Empty lets any caller through, for a
	// handler that checks by action.
	Role scope.Role
	// Idempotent routes need an Idempotency-Key header.
	Idempotent bool
	// Query documents the query parameters.
	Query []Parameter
	// MaxBodyBytes replaces the default limit of 1 MiB.
	MaxBodyBytes int64
	BodyCost     BodyCost
	// Unhurried routes, such as streams and imports, are free of the request deadline.
	Unhurried bool
	Handler   Handler
}

// Parameter is a query parameter.
type Parameter struct{ Name, Description string }

// Pattern returns the route as net/http and API Gateway both spell it.
func (r Route) Pattern() string { return r.Method + " " + r.Path }

// Routes returns the route table.
func Routes() []Route {
	return slices.Concat(
		systemRoutes(),
		trustRoutes(),
		corpusRoutes(),
		memoryRoutes(),
		airspaceRoutes(),
		fileRoutes(),
		demoRoutes(),
		ledgerRoutes(),
		mcpRoutes(),
		pageRoutes(),
		signInRoutes(),
	)
}

// RoutesOf returns the routes that one function serves.
func RoutesOf(function Function) []Route {
	return slices.DeleteFunc(Routes(), func(r Route) bool { return r.Function != function })
}
