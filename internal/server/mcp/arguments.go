package mcp

import (
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// arguments are a tool call's, each still JSON, so that numbers keep every digit.
type arguments map[string]wire.Raw

var kindsOfType = map[string][]jsontext.Kind{
	"integer": {'0'},
	"number":  {'0'},
	"boolean": {'t', 'f'},
	"object":  {'{'},
	"array":   {'['},
}

var wholeWithPoint = regexp.MustCompile(`^(-?[0-9]+)\.0+$`)

func parseArguments(raw []byte, schema *jsonschema.Schema) (arguments, error) {
	parsed := arguments{}
	if len(raw) == 0 || wire.Raw(raw).Kind() == 'n' {
		return parsed, nil
	}
	return parsed, wire.Decode(unstringify(raw, schema), &parsed)
}

// unstringify undoes what some clients do to arguments: "5" or 5.0 for 5, "{}" for {}. It acts only
// where the schema names such a type, so a claim's value of "5" stays a string.
// Whatever it cannot read it leaves for the API to refuse by name.
func unstringify(value wire.Raw, schema *jsonschema.Schema) wire.Raw {
	if schema == nil {
		return value
	}
	var text string
	if value.Kind() == '"' && json.Unmarshal(value, &text) == nil {
		if inner := wire.Raw(text); inner.IsValid() && slices.Contains(kindsOfType[schema.Type], inner.Kind()) {
			value = inner
		}
	}
	if schema.Type == "integer" || slices.Contains(schema.Types, "integer") {
		return wholeWithPoint.ReplaceAll(value, []byte("$1"))
	}
	var members map[string]wire.Raw
	var items []wire.Raw
	switch {
	case schema.Properties != nil && value.Kind() == '{' && json.Unmarshal(value, &members) == nil:
		for name, member := range members {
			members[name] = unstringify(member, schema.Properties[name])
		}
		return encode(members)
	case schema.Items != nil && value.Kind() == '[' && json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			items[i] = unstringify(item, schema.Items)
		}
		return encode(items)
	default:
		return value
	}
}

// text returns a string argument, or "" if it is absent or not a string.
func (a arguments) text(name string) string {
	var text string
	_ = json.Unmarshal(a[name], &text)
	return text
}

// take removes a required label that travels in the path or a header, not in the body.
func (a arguments) take(name string) (string, error) {
	const maxLabelBytes = 256
	text := a.text(name)
	delete(a, name)
	return wire.Label(name, text, maxLabelBytes)
}

// refuseRest fails if any argument was not taken.
func (a arguments) refuseRest() error {
	return wire.Decode(encode(a), &struct{}{})
}

// encode is for values that were decoded from JSON, which always encode.
func encode(value any) wire.Raw {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
