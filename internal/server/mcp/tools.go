package mcp

import (
	"cmp"
	"embed"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// definitions are what a model reads: for each tool, its description in NAME.md,
// and its annotations and flat input schema in NAME.json.
//
//go:embed tools
var definitions embed.FS

type tool struct {
	*sdk.Tool
	schema *jsonschema.Schema
	// forPilots lists the tool only for keys with the fly role.
	forPilots bool
	request   func(arguments) (request, error)
	// describe writes the text half of a result.
	describe func(reply []byte) string
}

var tools = sync.OnceValue(func() map[string]*tool {
	all := map[string]*tool{
		"recall":       {request: post("/v1/recall"), describe: describeMemory},
		"remember":     {request: post("/v1/remember"), describe: describeMemory},
		"plan_route":   {request: postOnce("/v1/routes/plan"), describe: describeRoute, forPilots: true},
		"commit_route": {request: commitRoute, describe: describeRoute, forPilots: true},
		"update_route": {request: updateRoute, describe: describeRoute, forPilots: true},
		"file_track":   {request: postOnce("/v1/tracks"), describe: describeTrack, forPilots: true},
		"get_route":    {request: get("/v1/routes/", "route_id"), describe: describeRoute, forPilots: true},
		"get_receipt":  {request: get("/v1/receipts/", "receipt_id"), describe: describeReceipt, forPilots: true},
	}
	for name, t := range all {
		if err := t.define(name); err != nil {
			panic(err)
		}
	}
	return all
})

func (t *tool) define(name string) error {
	description, err := definitions.ReadFile("tools/" + name + ".md")
	if err != nil {
		return err
	}
	data, err := definitions.ReadFile("tools/" + name + ".json")
	if err != nil {
		return err
	}
	t.schema = &jsonschema.Schema{}
	t.Tool = &sdk.Tool{Name: name, Description: strings.TrimSpace(string(description)), InputSchema: t.schema}
	return json.Unmarshal(data, t.Tool)
}

func post(path string) func(arguments) (request, error) {
	return func(a arguments) (request, error) {
		return request{method: http.MethodPost, path: path, body: a}, nil
	}
}

// postOnce is post for a route that takes its idempotency key in a header.
func postOnce(path string) func(arguments) (request, error) {
	return func(a arguments) (request, error) {
		key, err := a.take("idempotency_key")
		return request{method: http.MethodPost, path: path, body: a, idempotencyKey: key}, err
	}
}

func commitRoute(a arguments) (request, error) {
	return changeRoute("commit", a)
}

func updateRoute(a arguments) (request, error) {
	action, err := a.take("action")
	if err == nil && !slices.Contains([]string{"activate", "divert", "complete", "cancel"}, action) {
		err = fault.Field("action", "must be activate, divert, complete or cancel")
	}
	if err != nil {
		return request{}, err
	}
	return changeRoute(action, a)
}

func changeRoute(verb string, a arguments) (request, error) {
	id, idErr := a.take("route_id")
	key, keyErr := a.take("idempotency_key")
	return request{method: http.MethodPost, path: "/v1/routes/" + segment(id) + "/" + verb, body: a, idempotencyKey: key}, cmp.Or(idErr, keyErr)
}

// get reads the thing whose id is the one argument.
func get(prefix, argument string) func(arguments) (request, error) {
	return func(a arguments) (request, error) {
		id, err := a.take(argument)
		return request{method: http.MethodGet, path: prefix + segment(id)}, cmp.Or(err, a.refuseRest())
	}
}

// segment escapes dots too, so that no id can lead to another route.
func segment(id string) string { return strings.ReplaceAll(url.PathEscape(id), ".", "%2E") }
