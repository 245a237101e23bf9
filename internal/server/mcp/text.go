package mcp

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Many clients show a model only the text half of a result, so it holds everything that the model
// may act on: a headline, then the reply itself, an item to a line. Stored text stays inside JSON
// strings, where it cannot pass for a line of ours.

var (
	// bookkeeping is what a model has no use for.
	bookkeeping = []string{"match_features", "embedding_input_sha256", "passage_index", "conflict_eligible", "origin", "project"}
	// excerpts are left out where they only repeat a claim's text.
	excerpts    = []string{"snippet", "matched_passage"}
	emptyValues = []string{"null", "[]", "{}", `""`}
)

// writeMembers writes an object's members a line each, and its lists of objects an item to a line.
func writeMembers(text *strings.Builder, object wire.Raw) {
	for name, value := range members(object) {
		var items []wire.Raw
		switch {
		case slices.Contains(emptyValues, string(value)):
		case wire.Unmarshal(value, &items) == nil && len(items) > 0 && items[0].Kind() == '{':
			fmt.Fprintf(text, "%s:\n", name)
			writeItems(text, items)
		default:
			fmt.Fprintf(text, "%s: %s\n", name, lean(value))
		}
	}
}

func writeItems(text *strings.Builder, items []wire.Raw) {
	for _, item := range items {
		fmt.Fprintf(text, "- %s\n", lean(item))
	}
}

// lean drops empty members and bookkeeping, except inside JSON that a caller stored.
func lean(value wire.Raw) string {
	var parts []string
	switch value.Kind() {
	case '{':
		for name, member := range members(value) {
			switch {
			case slices.Contains(bookkeeping, name), string(member) == "null":
			case slices.Contains(excerpts, name) && bytes.Contains(value, append([]byte(`"text":`), member...)):
			case name == "value", name == "extra" && string(member) != "{}":
				parts = append(parts, fmt.Sprintf("%s:%s", encode(name), member))
			default:
				if shown := lean(member); !slices.Contains(emptyValues, shown) {
					parts = append(parts, fmt.Sprintf("%s:%s", encode(name), shown))
				}
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case '[':
		var items []wire.Raw
		_ = wire.Unmarshal(value, &items) // The reply has been checked to be JSON.
		for _, item := range items {
			parts = append(parts, lean(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	default:
		return string(value)
	}
}

// members yields an object's members in their order, and nothing for any other value.
func members(object wire.Raw) iter.Seq2[string, wire.Raw] {
	return func(yield func(string, wire.Raw) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
		if start, err := decoder.ReadToken(); err != nil || start.Kind() != '{' {
			return
		}
		for decoder.PeekKind() == '"' {
			token, _ := decoder.ReadToken()
			name := token.String()
			value, err := decoder.ReadValue()
			if err != nil || !yield(name, value.Clone()) {
				return
			}
		}
	}
}
