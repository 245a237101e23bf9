package wire

import (
	"bytes"
	"regexp"
)

// escapes matches a surrogate pair, half of one, or the start of any other escape.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\ud[89a-f][0-9a-f]{2}|\\.`)

// replaceHalfCharacters puts U+FFFD for each half of a surrogate pair that stands alone. JavaScript
// and Python clients send those when they cut a text in the middle of an emoji.
func replaceHalfCharacters(data []byte) []byte {
	if !bytes.Contains(data, []byte(`\ud`)) && !bytes.Contains(data, []byte(`\uD`)) {
		return data
	}
	replacement := []byte(`\ufffd`)
	return escapes.ReplaceAllFunc(data, func(escape []byte) []byte {
		if len(escape) == len(replacement) {
			return replacement
		}
		return escape
	})
}
