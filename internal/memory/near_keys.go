package memory

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	maxSpellingRunes = 100
	// Among shorter words one letter makes another word: host and cost, port and post.
	minTypoRunes = 5
	maxNearKeys  = 3
)

// Spellings returns the key's bare letters and digits, subject first and then
// predicate first. A near match sorts close to it in one order or the other.
func (k Key) Spellings() (bySubject, byPredicate string) {
	subject, predicate := strings.Join(words(k.Subject), ""), strings.Join(words(k.Predicate), "")
	return firstRunes(subject+predicate, maxSpellingRunes), firstRunes(predicate+subject, maxSpellingRunes)
}

// words splits at punctuation, and drops accents, articles and plural endings.
func words(text string) []string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	var kept []string
	for word := range strings.FieldsFuncSeq(bare, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }) {
		if stem, isPlural := strings.CutSuffix(word, "ies"); isPlural && len(stem) > 2 {
			word = stem + "y"
		} else if len(word) > 3 && !strings.HasSuffix(word, "ss") {
			word = strings.TrimSuffix(word, "s")
		}
		if word != "the" && word != "of" {
			kept = append(kept, word)
		}
	}
	return kept
}

// nearly reports whether two keys differ only in punctuation, accents, plurals,
// word order or one typo. Numbers must match: node-1 is not node-2.
func nearly(a, b Key) bool {
	first, second := words(a.String()), words(b.String())
	switch {
	case len(first) == 0 || !slices.Equal(numbersIn(a), numbersIn(b)):
		return false
	case strings.Join(first, "") == strings.Join(second, ""):
		return true
	case len(first) != len(second):
		return false
	case slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(second))):
		return true
	}
	typos := 0
	for i := range first {
		if first[i] != second[i] {
			if !oneTypoApart(first[i], second[i]) {
				return false
			}
			typos++
		}
	}
	return typos == 1
}

func numbersIn(key Key) []string {
	return strings.FieldsFunc(key.String(), func(r rune) bool { return !unicode.IsDigit(r) })
}

// oneTypoApart reports whether one letter was added, dropped, changed or swapped with the next.
func oneTypoApart(first, second string) bool {
	a, b := []rune(first), []rune(second)
	long := max(len(a), len(b)) >= minTypoRunes
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || (long && len(a) <= 1 && len(b) <= 1)
}

// nearKeyWarnings names the keys in use that may be another spelling of key.
func (s *Service) nearKeyWarnings(ctx context.Context, caller scope.Caller, key Key, rules PredicateRules) ([]Warning, error) {
	reader := s.Store.Reader(caller, View{})
	neighbours, err := reader.Neighbours(ctx, key)
	if err != nil {
		return nil, err
	}
	near := slices.DeleteFunc(neighbours, func(other Key) bool { return rules.covers(key.Subject, other) || !nearly(key, other) })
	if len(near) == 0 {
		return nil, nil
	}
	inUse, err := reader.KeysInUse(ctx, near)
	var warnings []Warning
	for _, other := range inUse[:min(len(inUse), maxNearKeys)] {
		warning := warn("similar_claim_key", "the key %s nearly matches %s, but the two are not compared; "+
			"if they mean the same, supersede this claim under that key", key, other)
		warning.ClaimKey = other
		warnings = append(warnings, warning)
	}
	return warnings, err
}

func firstRunes(text string, count int) string {
	for offset := range text {
		if count--; count < 0 {
			return text[:offset]
		}
	}
	return text
}
