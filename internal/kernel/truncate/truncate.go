// Package truncate cuts a JSON reply down to a size limit.
package truncate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// WarningCode is the code of the warning that a cut reply carries.
const WarningCode = "output_projection_truncated"

const (
	// The first cut keeps this many characters of a string and items of a list. Each further cut keeps half as many.
	firstCutChars = 1 << 17
	firstCutItems = 1 << 10
	// minCutChars keeps ids, keys, hashes and tokens whole.
	minCutChars = 1 << 10
)

var warning = map[string]string{
	"code": WarningCode,
	"message": "The result was too large, so long texts and lists in it are cut short. " +
		"What is stored is whole, and a write took effect. Ask for fewer items.",
}

// Reply returns a JSON object as it is if it fits, and otherwise cut until it does, with a warning.
// Only long strings and lists are cut, so a write always keeps its receipt. A member NAME that is
// cut gets NAME_truncated beside it, and one that is left out gets NAME_elided.
func Reply(reply []byte, fits func(reply []byte) bool) []byte {
	short := reply
	for chars, items := firstCutChars, firstCutItems; !fits(short) && items > 0; chars, items = max(chars/2, minCutChars), items/2 {
		short = limits{chars, items}.cutReply(reply)
	}
	return short
}

type limits struct{ chars, items int }

func (l limits) cutReply(reply []byte) []byte {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(reply))
	decoder.UseNumber()
	_ = decoder.Decode(&object) // the caller gave a JSON object

	warnings, _ := object["warnings"].([]any)
	delete(object, "warnings")
	l.cutObject(object)
	warnings = slices.DeleteFunc(warnings, func(w any) bool { earlier, _ := w.(map[string]any); return earlier["code"] == WarningCode })
	object["warnings"] = append(warnings, warning)
	if coverage, present := object["conflict_coverage"].(map[string]any); present && coverage["complete"] == true {
		coverage["status"], coverage["complete"], coverage["reason"] = "partial", false, WarningCode
	}
	encoded, _ := json.Marshal(object) // it was decoded from JSON
	return encoded
}

func (l limits) cutObject(object map[string]any) {
	for name, member := range object {
		// Part of a user's own JSON would read as a different value, so it goes whole or not at all.
		if name == "value" || name == "extra" {
			if encoded, _ := json.Marshal(member); len(encoded) > l.chars {
				delete(object, name)
				object[name+"_elided"] = true
			}
			continue
		}
		short, wasCut := l.cut(member)
		if !wasCut {
			continue
		}
		object[name], object[name+"_truncated"] = short, true
		if _, isList := member.([]any); isList {
			delete(object, "cursor") // it would skip the items that were cut
		}
	}
}

// cut shortens a string or a list. What lies inside a list or an object is changed in place.
func (l limits) cut(value any) (short any, wasCut bool) {
	switch value := value.(type) {
	case string:
		if start := fmt.Sprintf("%.*s", l.chars, value); len(start) < len(value) {
			return start + "…", true
		}
	case []any:
		kept := value[:min(len(value), l.items)]
		for i, item := range kept {
			kept[i], _ = l.cut(item)
		}
		return kept, len(kept) < len(value)
	case map[string]any:
		l.cutObject(value)
	}
	return value, false
}
