package memory

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const maxKeyPartBytes = 1024

// Key is what a claim is about. Both parts are folded.
type Key struct{ Subject, Predicate string }

// NewKey folds a subject and a predicate, either of which may be empty.
func NewKey(subject, predicate string) (key Key, err error) {
	if key.Subject, err = keyPart("subject", subject); err != nil {
		return key, err
	}
	key.Predicate, err = keyPart("predicate", predicate)
	return key, err
}

func keyPart(field, text string) (string, error) {
	folded := fold(text)
	if size := max(len(strings.TrimSpace(text)), len(folded)); size > maxKeyPartBytes {
		return "", fault.TooLong(field, size, maxKeyPartBytes)
	}
	return folded, nil
}

// fold makes equal what differs only in case, Unicode form, spacing or invisible characters.
func fold(text string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, text)
	folded := norm.NFKC.String(cases.Fold().String(norm.NFKC.String(visible)))
	return strings.Join(strings.Fields(folded), "-")
}

func (k Key) whole() bool { return k.Subject != "" && k.Predicate != "" }

// String returns subject::predicate, or "" if either is missing.
func (k Key) String() string {
	if !k.whole() {
		return ""
	}
	return k.Subject + "::" + k.Predicate
}
