package router

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	nonWord       = regexp.MustCompile(`\W+`)
)

type otherReply struct {
	status                 int
	mediaType, description string
}

// Also documents a reply that a Raw handler writes under a status of its own. One with no body has no media type.
func (h Handler) Also(status int, mediaType, description string) Handler {
	h.others = append(slices.Clone(h.others), otherReply{status, mediaType, description})
	return h
}

// OpenAPI describes routes. Schemas come from the bodies' Go types:
// a field is optional if it is tagged omitempty or omitzero, and the tags doc
// and enum describe it.
func OpenAPI(routes []Route) (wire.Raw, error) {
	schemas := newSchemas()
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Fleetline", Version: "1", Description: "Shared memory and shared commitments for fleets."},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, route := range routes {
		document.AddOperation(describe(route, schemas))
	}
	matchWire(schemas)
	return json.Marshal(document)
}

func describe(route Route, schemas huma.Registry) *huma.Operation {
	id := strings.ToLower(strings.Trim(nonWord.ReplaceAllString(route.Pattern(), "-"), "-"))
	content := func(body reflect.Type, mediaType, hint string) map[string]*huma.MediaType {
		if body != nil {
			return map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(body, true, id+hint)}}
		}
		return map[string]*huma.MediaType{mediaType: {}}
	}
	handler := route.Handler
	operation := &huma.Operation{
		OperationID: id, Method: route.Method, Path: route.Path, Summary: route.Summary,
		Tags:       []string{topic(route.Path)},
		Parameters: parameters(route),
		Responses: map[string]*huma.Response{
			"200": {Description: "Done", Content: content(handler.reply, handler.produces, "-reply")},
			"default": {Description: "A problem", Content: map[string]*huma.MediaType{
				"application/problem+json": {Schema: schemas.Schema(reflect.TypeFor[Problem](), true, "")},
			}},
		},
	}
	if handler.request != nil || handler.accepts != "" {
		operation.RequestBody = &huma.RequestBody{Content: content(handler.request, handler.accepts, "-request")}
		if handler.request == nil && handler.accepts != "application/json" {
			operation.RequestBody.Content[handler.accepts].Schema = &huma.Schema{Type: huma.TypeString, Format: "binary"}
		}
		// An empty body reads as {}.
		operation.RequestBody.Required = handler.request == nil || len(schemas.Schema(handler.request, false, id+"-request").Required) > 0
	}
	for _, other := range handler.others {
		status := strconv.Itoa(other.status)
		if operation.Responses[status] == nil {
			operation.Responses[status] = &huma.Response{Description: other.description, Content: map[string]*huma.MediaType{}}
		}
		if other.status >= http.StatusBadRequest {
			maps.Copy(operation.Responses[status].Content, operation.Responses["default"].Content)
		}
		if other.mediaType != "" {
			maps.Copy(operation.Responses[status].Content, content(nil, other.mediaType, ""))
		}
	}
	if !route.Open {
		operation.Security = []map[string][]string{{"key": {}}}
	}
	if route.Role != "" {
		operation.Description = fmt.Sprintf("Needs the `%s` role.", route.Role)
	}
	if route.OrAdmin {
		operation.Description += " `admin` will do too."
	}
	return operation
}

// topic groups /v1/routes/{id}/commit under "routes", and what is outside /v1 under "service".
func topic(routePath string) string {
	rest, versioned := strings.CutPrefix(routePath, "/v1/")
	if !versioned {
		return "service"
	}
	first, _, _ := strings.Cut(rest, "/")
	return first
}

func parameters(route Route) []*huma.Param {
	text := &huma.Schema{Type: huma.TypeString}
	var all []*huma.Param
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		all = append(all, &huma.Param{Name: match[1], In: "path", Required: true, Schema: text})
	}
	for _, parameter := range route.Query {
		all = append(all, &huma.Param{Name: parameter.Name, In: "query", Description: parameter.Description, Required: parameter.Required, Schema: text})
	}
	if route.Idempotent {
		all = append(all, &huma.Param{
			Name: "Idempotency-Key", In: "header", Required: true, Schema: text,
			Description: "Unique to this request. Sending it again returns the first reply.",
		})
	}
	return all
}
