package mcp

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Some models fill in every argument of a tool, and send "" or 0 for those that they have no use for.

// isBlank reports whether a value says nothing: it is empty or zero, or holds only such values.
func isBlank(value wire.Raw) bool {
	var parts []wire.Raw
	var members map[string]wire.Raw
	switch {
	case value.Kind() == '{' && json.Unmarshal(value, &members) == nil:
		parts = slices.Collect(maps.Values(members))
	case value.Kind() != '[' || json.Unmarshal(value, &parts) != nil:
		return slices.Contains([]string{`""`, "0", "0.0", "false", "null"}, string(value))
	}
	return !slices.ContainsFunc(parts, func(part wire.Raw) bool { return !isBlank(part) })
}

// dropMemoryBlanks removes the blank arguments of recall or remember, but for the two in which 0 has a meaning.
func (a arguments) dropMemoryBlanks() {
	action := a.text("action")
	hasKey := action == "supersede" || a.text("predicate") != ""
	maps.DeleteFunc(a, func(name string, value wire.Raw) bool {
		switch {
		case name == "value" && (action == "record" || action == "supersede") && hasKey:
			return string(value) == `""` || value.Kind() == 'n'
		case name == "max_per_source_id" && action == "search":
			return string(value) == `""`
		default:
			return isBlank(value)
		}
	})
}

// dropEmptyTexts is for the flight tools, in which 0 and false always have a meaning.
func (a arguments) dropEmptyTexts() {
	maps.DeleteFunc(a, func(_ string, value wire.Raw) bool { return string(value) == `""` })
}
