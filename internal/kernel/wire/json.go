// Package wire is Fleetline's JSON: strict on input, with errors that name the
// field, and deterministic on output. It has encoding/json/v2 semantics: nil
// slices are [], names are case-sensitive, and `omitzero` drops 0 and false.
package wire

import (
	"bytes"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// Raw is undecoded JSON. Its numbers keep every digit.
type Raw = jsontext.Value

var (
	output = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	strict = json.RejectUnknownMembers(true)
)

// Marshal encodes v compactly.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, output) }

// MarshalIndent encodes v for people to read.
func MarshalIndent(v any) ([]byte, error) {
	return json.Marshal(v, output, jsontext.WithIndent("  "))
}

// Unmarshal decodes JSON that Fleetline wrote. It ignores unknown fields, which
// a later version may have added.
func Unmarshal(data []byte, into any) error { return json.Unmarshal(data, into) }

// Decode decodes a caller's JSON. It refuses unknown and repeated fields,
// invalid UTF-8, NUL characters and overlong lists, with a fault that names the field.
func Decode(data []byte, into any) error {
	data = replaceHalfCharacters(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if err := json.Unmarshal(data, into, limitEntries(data)); err != nil {
		return explain(err)
	}
	return refuseNUL(data)
}

func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.New(fault.Malformed, "malformed_json", "the JSON is malformed at byte %d, in %s: %v",
			syntax.ByteOffset, fieldName(syntax.JSONPointer), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return fault.New(fault.Malformed, "malformed_json", "the JSON is malformed: %v", err)
	}
	field := fieldName(semantic.JSONPointer)
	// A type with its own decoder says what it wants through a fault's detail.
	if own, ok := errors.AsType[*fault.Error](semantic.Err); ok {
		return fault.Field(field, "%s", own.Detail)
	}
	if errors.Is(err, json.ErrUnknownName) {
		return fault.Field(field, "is not a known field")
	}
	if errors.Is(err, strconv.ErrRange) {
		return fault.Field(field, "is out of range")
	}
	return fault.Field(field, "must be %s", describe(semantic.GoType))
}

func describe(t reflect.Type) string {
	switch {
	case t == nil:
		return "another kind of value"
	case t == reflect.TypeFor[time.Time]():
		return "an RFC 3339 time with an offset, such as 2027-01-05T10:00:00Z"
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number, not negative"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "an object"
	default:
		return "a valid " + strings.ToLower(t.Name())
	}
}

// refuseNUL keeps out the one character that PostgreSQL text cannot hold.
func refuseNUL(data []byte) error {
	if !bytes.Contains(data, []byte(`\u0000`)) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' && strings.ContainsRune(token.String(), 0) {
			return fault.Field(fieldName(decoder.StackPointer()), "contains a NUL character")
		}
	}
	return nil
}

// fieldName turns /waypoints/2/lat into waypoints[2].lat.
func fieldName(pointer jsontext.Pointer) string {
	const maxRunes = 200
	var name strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name.WriteString("[" + token + "]")
		} else {
			name.WriteString("." + strings.ReplaceAll(token, "\x00", `\0`))
		}
	}
	if name.Len() == 0 {
		return "the top level"
	}
	runes := []rune(strings.TrimPrefix(name.String(), "."))
	return string(runes[:min(len(runes), maxRunes)])
}
