package memory

import (
	"slices"
	"strings"
)

// RecallFields returns the JSON fields that an action of recall reads. The Go client's requests are generated from them.
func RecallFields(action string) []string {
	fields := strings.Fields(recallFields[action])
	if slices.Contains(fields, "cursor") {
		fields = append(fields, "limit")
	}
	return fields
}

// RememberFields is RecallFields for remember.
func RememberFields(action string) []string {
	fields := strings.Fields(rememberFields[action])
	if slices.Contains(fields, "text") {
		fields = append(fields, "scope") // a new claim may be private
	}
	return fields
}
