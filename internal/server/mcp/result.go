package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxResultBytes = 768 << 10
	// frameAllowanceBytes is kept for what the SDK puts around a result.
	frameAllowanceBytes = 4 << 10

	// The first cut keeps this many characters of a string and items of a list; each further cut, half as many.
	firstCutChars = 1 << 17
	firstCutItems = 1 << 10
	// minCutChars keeps ids, keys, hashes and tokens whole.
	minCutChars = 1 << 10
)

var truncated = warning{
	Code: "output_projection_truncated",
	Message: "The result was too large, so long texts and lists in it are cut short. What is stored is whole, and a write took effect. " +
		"Ask for fewer items, or use the HTTP API, which has no such limit.",
}

// boundedResult returns both halves of a result, cutting the reply until they fit together.
// Only long strings and lists are cut, so a write always keeps its receipt.
func boundedResult(reply []byte, describe func([]byte) string) *sdk.CallToolResult {
	shown := reply
	for chars, items := firstCutChars, firstCutItems; ; chars, items = max(chars/2, minCutChars), items/2 {
		result := &sdk.CallToolResult{
			Content:           []sdk.Content{&sdk.TextContent{Text: describe(shown)}},
			StructuredContent: json.RawMessage(shown),
		}
		encoded, _ := json.Marshal(result) // The reply has been checked to be JSON.
		if len(encoded) <= maxResultBytes-frameAllowanceBytes || items == 0 {
			return result
		}
		shown = cutReply(reply, chars, items)
	}
}

func cutReply(reply []byte, chars, items int) []byte {
	var envelope map[string]any
	decoder := json.NewDecoder(bytes.NewReader(reply))
	decoder.UseNumber()
	_ = decoder.Decode(&envelope)

	warnings, _ := envelope["warnings"].([]any)
	cut(envelope, chars, items)
	envelope["warnings"] = append(slices.Clip(warnings), truncated)
	if coverage, present := envelope["conflict_coverage"].(map[string]any); present && coverage["complete"] == true {
		coverage["status"], coverage["complete"], coverage["reason"] = "partial", false, truncated.Code
	}
	encoded, _ := json.Marshal(envelope)
	return encoded
}

func cut(value any, chars, items int) any {
	switch value := value.(type) {
	case string:
		if short := fmt.Sprintf("%.*s", chars, value); len(short) < len(value) {
			return short + "…"
		}
	case []any:
		value = value[:min(len(value), items)]
		for i, item := range value {
			value[i] = cut(item, chars, items)
		}
		return value
	case map[string]any:
		for name, member := range value {
			if list, isList := member.([]any); isList && len(list) > items {
				// The cursor would skip the items that are cut.
				delete(value, "cursor")
			}
			if name == "value" || name == "extra" {
				// Part of a caller's own JSON would read as another value.
				if encoded, _ := json.Marshal(member); len(encoded) > chars {
					delete(value, name)
					value[name+"_elided"] = true
				}
			} else {
				value[name] = cut(member, chars, items)
			}
		}
	}
	return value
}
