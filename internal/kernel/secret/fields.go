package secret

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// RemoveFromField is Remove for a value whose name, such as api_key, may be all that shows it to be a secret.
func RemoveFromField(name, value string) (clean string, found []Finding) {
	if clean, found = Remove(value); found != nil || name == "" || strings.ContainsAny(value, " \n") {
		return clean, found
	}
	if assignment, found := Remove(name + `: "` + value + `"`); found != nil && strings.HasPrefix(assignment, name) {
		return Placeholder, found
	}
	return value, nil
}

// RemoveFromJSON cleans the string values of a valid JSON document, and leaves its other bytes as they are.
func RemoveFromJSON(document []byte) (clean []byte, found []Finding) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document))
	name, copied := "", 0
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			break // at the end
		}
		if token.Kind() != '"' {
			continue
		}
		if parent, count := decoder.StackIndex(decoder.StackDepth()); parent == '{' && count%2 == 1 {
			name = token.String()
			continue
		}
		if value, inValue := RemoveFromField(name, token.String()); inValue != nil {
			start := before + bytes.IndexByte(document[before:], '"')
			clean, _ = jsontext.AppendQuote(append(clean, document[copied:start]...), value) // it was valid UTF-8, and still is
			copied, found = int(decoder.InputOffset()), append(found, inValue...)
		}
	}
	if found == nil {
		return document, nil
	}
	return append(clean, document[copied:]...), found
}
