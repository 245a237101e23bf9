package memory

import (
	"regexp"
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
	return strings.Join(strings.Fields(norm.NFKC.String(cases.Fold().String(visibleNFKC(text)))), "-")
}

func visibleNFKC(text string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, text))
}

var (
	leadingArticle       = regexp.MustCompile(`(^|::)(the|an?)-+([^:-])`)
	separatorAfterLetter = regexp.MustCompile(`([^0-9.:-])[.-]+`)
	separatorAfterDigit  = regexp.MustCompile(`([0-9])[.-]+([^0-9.-]|$)`)
)

// MatchName makes equal the spellings of a folded name or key: node_version, nodeVersion and "the node version".
// Separators stay between digits and at the start, so 1.23 is not 12.3, and .env is not env.
// The database works out the same in its match_ columns.
func MatchName(folded string) string {
	name := strings.ReplaceAll(strings.ReplaceAll(folded, "_", "-"), "-the-", "-")
	if !strings.ContainsAny(name, "-.") {
		return name
	}
	name = leadingArticle.ReplaceAllString(name, "$1$3")
	return separatorAfterDigit.ReplaceAllString(separatorAfterLetter.ReplaceAllString(name, "$1"), "$1$2")
}

// Matched returns the key with both parts as MatchName gives them.
func (k Key) Matched() Key { return Key{MatchName(k.Subject), MatchName(k.Predicate)} }

func (k Key) whole() bool { return k.Subject != "" && k.Predicate != "" }

// String returns subject::predicate, or "" if either is missing.
func (k Key) String() string {
	if !k.whole() {
		return ""
	}
	return k.Subject + "::" + k.Predicate
}
