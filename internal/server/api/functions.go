package api

import "slices"

// Functions lists the functions that serve at least one route.
func Functions() []Function {
	var functions []Function
	for _, route := range Routes() {
		if route.Function != "" && !slices.Contains(functions, route.Function) {
			functions = append(functions, route.Function)
		}
	}
	slices.Sort(functions)
	return functions
}

// Needs is what a function holds besides the runtime login. The deployment
// grants it exactly that, and the function refuses to serve without it.
type Needs struct {
	Embedder   bool
	ReceiptKey bool
	// Bedrock applies where the deployment has turned it on.
	Bedrock bool
}

// Needs returns what the function's routes use.
func (f Function) Needs() Needs {
	switch f {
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
