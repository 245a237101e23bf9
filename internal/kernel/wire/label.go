package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// Label checks a required name or identifier, and returns it trimmed.
func Label(field, value string, maxBytes int) (string, error) {
	value = strings.TrimSpace(value)
	switch {
	case value == "":
		return "", fault.Field(field, "is required")
	case len(value) > maxBytes:
		return "", fault.TooLong(field, len(value), maxBytes)
	case !utf8.ValidString(value):
		return "", fault.Field(field, "is not valid UTF-8")
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", fault.Field(field, "contains a control character")
	}
	return value, nil
}

// OptionalLabel is Label for a field that may be left blank.
func OptionalLabel(field, value string, maxBytes int) (string, error) {
	if strings.TrimSpace(value) == "" {
		return "", nil
	}
	return Label(field, value, maxBytes)
}
