package api

import (
	"slices"

	"github.com/fleetline/fleetline/internal/server/router"
)

// The Lambda functions. Each has a main of the same name under functions/.
const (
	FunctionRecall   router.Function = "recall"
	FunctionRemember router.Function = "remember"
	FunctionPlan     router.Function = "plan"
	FunctionCommit   router.Function = "commit"
	FunctionReceipts router.Function = "receipts"
	FunctionMCP      router.Function = "mcp"
	// FunctionCorpus serves the other routes that embed text.
	FunctionCorpus router.Function = "corpus"
	// FunctionGeneral serves the routes that neither embed nor sign.
	FunctionGeneral router.Function = "general"
	// FunctionPublic serves the routes of package public, under the publication login.
	FunctionPublic router.Function = "public"
)

// Functions lists the functions that serve at least one route.
func Functions() []router.Function {
	var functions []router.Function
	for _, route := range Routes(new(Services)) {
		if route.Function != "" && !slices.Contains(functions, route.Function) {
			functions = append(functions, route.Function)
		}
	}
	slices.Sort(functions)
	return functions
}

// RoutesOf returns those of routes that one function serves.
func RoutesOf(function router.Function, routes []router.Route) []router.Route {
	return slices.DeleteFunc(slices.Clone(routes), func(r router.Route) bool { return r.Function != function })
}

// Needs is what a function holds besides the runtime login. The deployment
// grants it exactly that, and the function refuses to serve without it.
type Needs struct {
	Embedder   bool
	ReceiptKey bool
	// Bedrock applies where the deployment has turned it on.
	Bedrock bool
}

// NeedsOf returns what a function's routes use.
func NeedsOf(function router.Function) Needs {
	switch function {
	case FunctionRecall, FunctionRemember, FunctionCorpus:
		return Needs{Embedder: true}
	case FunctionPlan, FunctionCommit:
		return Needs{ReceiptKey: true, Bedrock: true}
	case FunctionMCP:
		return Needs{Embedder: true, ReceiptKey: true, Bedrock: true}
	default:
		return Needs{}
	}
}
