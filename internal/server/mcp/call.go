package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	// misuseIsResultSince is the revision from which bad arguments are a result, so that the model sees
	// them and can correct itself. Earlier ones, such as Fleet Recall's, have the error -32602.
	misuseIsResultSince = "2025-11-25"
	// maxDetailChars bounds an error that quotes the caller's input.
	maxDetailChars = 2000

	schemaVersion = 2
)

var (
	misuseStatuses = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	misuseCodes    = []string{"idempotency_mismatch", "scope_mismatch"}
)

type warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// failure is the structured half of a result that is an error.
type failure struct {
	SchemaVersion int            `json:"schema_version"`
	Tool          string         `json:"tool"`
	Action        string         `json:"action,omitempty"`
	Data          map[string]any `json:"data"`
	Conflicts     []any          `json:"conflicts"`
	Warnings      []warning      `json:"warnings"`
	// Error is the API's problem, with a code and a detail.
	Error wire.Raw `json:"error"`
}

func (t *tool) call(ctx context.Context, api *instance, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	given, err := parseArguments(call.Params.Arguments, t.schema)
	var request request
	if err == nil {
		t.complete(given)
		request, err = t.request(maps.Clone(given))
	}
	if err != nil {
		return t.misused(call, given, client.Problem{Code: fault.From(err).Code, Detail: fault.From(err).Detail})
	}
	reply, err := api.send(ctx, request)
	if err == nil && wire.Raw(reply).Kind() == '{' && wire.Raw(reply).IsValid() {
		return boundedResult(reply, t.describe), nil
	}

	problem := client.ProblemOf(err)
	switch {
	case slices.Contains(misuseStatuses, problem.Status), slices.Contains(misuseCodes, problem.Code):
		return t.misused(call, given, problem)
	case problem.Code == client.CodeBusy, problem.Code == client.CodeRateLimited:
		return t.failed(given, failure{Error: encode(problem)}), nil
	case ctx.Err() != nil, problem.Code == "deadline_exceeded", problem.Status == http.StatusGatewayTimeout:
		return nil, t.timedOut(given)
	case problem.Code != "" && problem.Status < http.StatusInternalServerError && wire.Raw(problem.Body).IsValid():
		// A refusal, such as a stale claim or no safe route, is for the model to read and act on.
		return t.failed(given, failure{Error: problem.Body}), nil
	default:
		return t.unavailable(given, err), nil
	}
}

// complete drops the arguments that a model left blank, and gives a write an idempotency key if it has none.
func (t *tool) complete(given arguments) {
	if t.forPilots {
		given.dropEmptyTexts()
	} else {
		given.dropMemoryBlanks()
	}
	if key := given["idempotency_key"]; !t.Annotations.ReadOnlyHint && (key == nil || isBlank(key)) {
		given["idempotency_key"] = encode(uuid.NewString())
	}
}

func outcomeUnknown(given arguments) string {
	return fmt.Sprintf("It is not known whether the write took effect. Repeat the call with the same idempotency_key, %q: it happens at most once.",
		given.text("idempotency_key"))
}

// misused reports bad arguments in the way that the client's revision of the protocol asks for.
func (t *tool) misused(call *sdk.CallToolRequest, given arguments, problem client.Problem) (*sdk.CallToolResult, error) {
	problem.Detail = fmt.Sprintf("%.*s", maxDetailChars, problem.Detail)
	if call.ProtocolVersion() >= misuseIsResultSince {
		return t.failed(given, failure{Error: encode(problem)}), nil
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: problem.Error(), Data: []byte(encode(problem))}
}

func (t *tool) timedOut(given arguments) error {
	message := "The call ran out of time."
	if !t.Annotations.ReadOnlyHint {
		message += " " + outcomeUnknown(given)
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: message}
}

// unavailable says nothing of err, which may name hosts, paths or SQL.
func (t *tool) unavailable(given arguments, err error) *sdk.CallToolResult {
	_, unsent := errors.AsType[unsentError](err)
	unsent = unsent || errors.Is(err, syscall.ECONNREFUSED)
	detail := "Fleetline could not complete the call; its log has the cause."
	if unsent {
		detail = "Fleetline could not be reached, and nothing was done; `fleetline status` says why."
	}
	result := failure{Error: encode(client.Problem{Code: "unavailable", Detail: detail})}
	if !t.Annotations.ReadOnlyHint && !unsent {
		receipt := map[string]any{"idempotency_key": strings.TrimSpace(given.text("idempotency_key")), "committed": nil}
		result.Data = map[string]any{"outcome": "unknown", "receipt": receipt}
		result.Warnings = []warning{{Code: "mutation_outcome_unknown", Message: outcomeUnknown(given)}}
	}
	return t.failed(given, result)
}

func (t *tool) failed(given arguments, f failure) *sdk.CallToolResult {
	f.SchemaVersion, f.Tool, f.Action = schemaVersion, t.Name, given.text("action")
	result := boundedResult(encode(f), describeFailure)
	result.IsError = true
	return result
}
