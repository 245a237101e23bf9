package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/web"
)

const examplesFile = "assets/reference/examples.json"

// example is a request that /docs shows. web/assets/reference/example.js describes its fields.
type example struct {
	Route, Path, Key, Text string
	Headers, Gives         map[string]string
	Body                   any
}

type content map[string]struct{ Schema *jsonschema.Schema }

type operation struct {
	Parameters []struct {
		Name, In, Description string
		Required              bool
	}
	RequestBody struct {
		Required bool
		Content  content
	}
	Responses map[string]struct{ Content content }
}

// reference sends requests, and holds each reply to the OpenAPI document.
type reference struct {
	*apptest.Instance
	t          *testing.T
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*jsonschema.Schema }
	variables  map[string]string
	// replies has each reply's schema as a property, named by its address, since resolving the components is slow.
	replies *jsonschema.Resolved
}

// someIssuer has the server offer OAuth metadata.
type someIssuer struct{ router.TokenVerifier }

func (someIssuer) Issuer() string             { return "https://issuer.example" }
func (someIssuer) Scopes(scope.Role) []string { return []string{"read"} }

func startReference(t *testing.T) *reference {
	r := &reference{Instance: apptest.Start(t), t: t}
	document := string(apptest.Get[json.RawMessage](t, r.Admin, "/openapi.json"))
	if err := json.Unmarshal([]byte(strings.ReplaceAll(document, "#/components/schemas/", "#/$defs/")), r); err != nil {
		t.Fatal(err)
	}
	r.variables = map[string]string{"FLEETLINE_KEY": r.Admin.Key, "DEMO_KEY": r.As(t, demo.Viewer).Key, "NO_KEY": ""}

	all := jsonschema.Schema{Defs: r.Components.Schemas, Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, operations := range r.Paths {
		for _, operation := range operations {
			for _, response := range operation.Responses {
				for _, body := range response.Content {
					if body.Schema != nil {
						all.Properties[fmt.Sprintf("%p", body.Schema)] = body.Schema
					}
				}
			}
		}
	}
	var err error
	if r.replies, err = all.Resolve(nil); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *reference) operation(e example) operation {
	method, path, _ := strings.Cut(e.Route, " ")
	return r.Paths[path][strings.ToLower(method)]
}

var variable = regexp.MustCompile(`\$NOW[+-]\d+|\$[A-Z_]+`)

func (r *reference) expand(text string) string {
	now := r.Now()
	return variable.ReplaceAllStringFunc(text, func(name string) string {
		if seconds, err := strconv.Atoi(strings.TrimPrefix(name, "$NOW")); err == nil {
			return now.Add(time.Duration(seconds) * time.Second).Format(time.RFC3339Nano)
		}
		value, known := r.variables[name[1:]]
		if !known {
			r.t.Fatalf("no earlier example gives %s", name)
		}
		return value
	})
}

func (r *reference) send(e example) (status int, reply any) {
	r.t.Helper()
	method, path, _ := strings.Cut(e.Route, " ")
	if e.Body != nil {
		encoded, _ := json.Marshal(e.Body)
		e.Text = string(encoded)
	}
	request, _ := http.NewRequestWithContext(r.t.Context(), method, r.URL+r.expand(cmp.Or(e.Path, path)), strings.NewReader(r.expand(e.Text)))
	request.Header.Set("Authorization", r.expand("Bearer $"+cmp.Or(e.Key, "FLEETLINE_KEY")))
	request.Header.Set("Idempotency-Key", uuid.NewString())
	for mediaType := range r.operation(e).RequestBody.Content {
		request.Header.Set("Content-Type", mediaType)
	}
	for name, value := range e.Headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		body, _ := io.ReadAll(response.Body)
		_ = json.Unmarshal(body, &reply) // a reply that should be JSON then fails its schema
	}
	r.checkReply(e, response, reply)
	return response.StatusCode, reply
}

func (r *reference) checkReply(e example, response *http.Response, reply any) {
	r.t.Helper()
	responses := r.operation(e).Responses
	described, listed := responses[strconv.Itoa(response.StatusCode)]
	if !listed {
		described = responses["default"]
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	body, found := described.Content[mediaType]
	if _, anyType := described.Content["*/*"]; !found && !anyType && len(described.Content) > 0 {
		r.t.Errorf("%s gave %d as %q, which the document does not list", e.Route, response.StatusCode, mediaType)
	}
	if body.Schema == nil {
		return
	}
	if err := r.replies.Validate(map[string]any{fmt.Sprintf("%p", body.Schema): reply}); err != nil {
		r.t.Errorf("%s gave a reply that the document does not describe: %v", e.Route, err)
	}
}

func TestEveryExampleWorksAndMatchesTheDocument(t *testing.T) {
	r := startReference(t)
	r.StartFeed(t)
	r.Services.Access.Tokens = someIssuer{}
	if _, err := demo.Seed(t.Context(), r.Services, r.Parts.DB); err != nil {
		t.Fatal(err)
	}
	var examples []example
	if err := json.Unmarshal(web.ControlRoom()[examplesFile].Body, &examples); err != nil {
		t.Fatal(err)
	}
	for _, route := range demo.RouteTable() {
		switch listed := slices.ContainsFunc(examples, func(e example) bool { return e.Route == route.Pattern() }); {
		case listed:
		case route.Method != http.MethodGet || strings.Contains(route.Path, "{"):
			t.Errorf("%s needs an example in web/%s", route.Pattern(), examplesFile)
		default:
			examples = append(examples, example{Route: route.Pattern()})
		}
	}
	for _, e := range examples {
		if e.Route == "GET /v1/events" || e.Route == "GET /v1/receipts/{id}/export" {
			r.AwaitFeed(t)
		}
		status, reply := r.send(e)
		if status >= 300 {
			t.Fatalf("the example of %s gave %d: %v", e.Route, status, reply)
		}
		for name, path := range e.Gives {
			r.variables[name] = pick(reply, path)
		}
	}
	r.variables["REVIEWER_KEY"] = r.variables["SECOND_REVIEWER_KEY"] // the last example revoked it
	for _, e := range examples {
		r.checkRequired(e)
	}
}

// pick follows a path such as "zones.0.id".
func pick(value any, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		if i, err := strconv.Atoi(step); err == nil {
			value = value.([]any)[i]
		} else {
			value = value.(map[string]any)[step]
		}
	}
	encoded, _ := json.Marshal(value)
	return strings.Trim(string(encoded), `"`)
}

// checkRequired sends an example without each of its parts in turn. A field that only some requests need must say so.
func (r *reference) checkRequired(e example) {
	try := func(short example, name string, marked bool, description string) {
		status, reply := r.send(short)
		refused := status == http.StatusUnprocessableEntity || status == http.StatusBadRequest
		detail, _ := reply.(map[string]any)
		blamed := refused && strings.Contains(fmt.Sprint(detail["detail"]), name)
		if marked && status < 300 {
			r.t.Errorf("%s works without %s, which is marked as required", e.Route, name)
		} else if !marked && blamed && !strings.Contains(strings.ToLower(description), "required") {
			r.t.Errorf("%s needs %s, which reads as optional: %v", e.Route, name, detail["detail"])
		}
	}
	described := r.operation(e)
	path, given, _ := strings.Cut(e.Path, "?")
	for _, parameter := range described.Parameters {
		if query, _ := url.ParseQuery(given); query.Has(parameter.Name) {
			query.Del(parameter.Name)
			short := e
			short.Path = path + "?" + query.Encode()
			try(short, parameter.Name, parameter.Required, parameter.Description)
		}
	}
	var visit func(value any, schema *jsonschema.Schema)
	visit = func(value any, schema *jsonschema.Schema) {
		if schema == nil {
			return
		}
		schema = cmp.Or(r.Components.Schemas[strings.TrimPrefix(schema.Ref, "#/$defs/")], schema)
		switch value := value.(type) {
		case []any:
			visit(value[0], schema.Items)
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				if property, member := schema.Properties[name], value[name]; property != nil {
					delete(value, name)
					try(e, name, slices.Contains(schema.Required, name), property.Description)
					value[name] = member
					visit(member, property)
				}
			}
		}
	}
	visit(e.Body, described.RequestBody.Content["application/json"].Schema)
}

// These are replies that no example gives.
func TestUnusualRepliesMatchTheDocument(t *testing.T) {
	r := startReference(t)
	for _, e := range []example{
		{Route: "POST /mcp", Text: "{"},
		{Route: "POST /mcp", Text: `{"jsonrpc": "2.0", "method": "notifications/initialized"}`},
		{Route: "POST /mcp", Text: `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`, Headers: map[string]string{"Content-Type": "text/plain"}},
		{Route: "POST /mcp", Key: "NO_KEY"},
		{Route: "GET /v1/events/stream"},
		{Route: "GET /v1/events/stream", Headers: map[string]string{"Upgrade": "websocket"}},
		{Route: "POST /v1/recall", Text: `{"action": "get", "kind": "claim", "id": 1}`},
		{Route: "POST /v1/recall", Text: `{"action": "get", "kind": "conflict", "id": 1}`},
		{Route: "POST /v1/recall", Text: `{"action": "get", "id": "no-such-chunk"}`},
		{Route: "POST /v1/recall", Text: `{"action": "status"}`},
		{Route: "POST /v1/recall", Text: `{"action": "brief"}`},
		{Route: "POST /v1/remember", Text: `{"action": "record", "idempotency_key": "a", "kind": "note", "text": "A note."}`},
		{Route: "POST /v1/recall", Text: `{"action": "search", "kind": "claim", "query": "note"}`},
		{Route: "GET /v1/scenario"},
		{Route: "GET /v1/terrain", Path: "/v1/terrain?lat=0&lon=0"},
	} {
		r.send(e)
	}
}
