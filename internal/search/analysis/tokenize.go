package analysis

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// joiners hold the parts of an identifier, a version or a path together.
const joiners = `._-/\:@`

// maxWordBytes is the length past which a run of letters is data, not a word to split and stem.
const maxWordBytes = 100

// shortHashLength is how git abbreviates a hash. Shorter prefixes would match by chance.
const shortHashLength = 7

// prefixLengths are the beginnings of a long identifier that are indexed. A query of a length
// between them is found by the shorter ones.
var prefixLengths = []int{shortHashLength, 8, 9, 10, 11, 12, 16, 24, 32}

// colourCode is what terminal output puts directly before a word.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// unspacedScripts write no space between words or, as Korean does, before particles.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func isUnspaced(r rune) bool {
	const firstUnspaced, prolongedSoundMark = 0x0E00, 'ー'
	if r < firstUnspaced {
		return false
	}
	return r == prolongedSoundMark || isAlphanumeric(r) && unicode.In(r, unspacedScripts...)
}

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

func isWordRune(r rune) bool { return isAlphanumeric(r) && !isUnspaced(r) }

func isJoiner(r rune) bool { return strings.ContainsRune(joiners, r) }

// simplify drops the differences that readers ignore: width, ligatures, accents, curly apostrophes
// and invisible characters. Case stays for now, because it shows where camelCase splits.
func simplify(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCode.ReplaceAllString(text, "")
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case r == '’':
			return '\''
		case r == '\u200b':
			return ' '
		case '\u0300' <= r && r <= '\u036f', unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

func fold(text string) string {
	for _, r := range text {
		if r >= utf8.RuneSelf {
			return cases.Fold().String(text)
		}
	}
	return strings.ToLower(text)
}

// span splits text after its leading runes that satisfy keep.
func span(text string, keep func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, keep)
	return text[:len(text)-len(rest)], rest
}

func startsWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isWordRune(r)
}

// verbatim is a word that has no other forms.
func verbatim(text string) token {
	return token{kind: word, term: termOf(text), folded: text, stem: text}
}

type tokenizer struct {
	*Analyser
	emit     func(token)
	previous string // the stem that the next word forms a phrase with
}

func (a *Analyser) tokenize(text string, emit func(token)) {
	t := tokenizer{Analyser: a, emit: emit}
	for text = simplify(text); text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case isUnspaced(r):
			text = t.readUnspaced(text)
		case isWordRune(r):
			text = t.readCompound(text)
		default:
			if unicode.Is(unicode.So, r) {
				t.emit(verbatim(text[:size]))
			}
			if !unicode.IsSpace(r) {
				t.previous = ""
			}
			text = text[size:]
		}
	}
}

// readUnspaced emits each character and each pair of neighbours, which finds a word
// anywhere in the run with no dictionary.
func (t *tokenizer) readUnspaced(text string) (rest string) {
	run, rest := span(text, isUnspaced)
	characters := []rune(run)
	t.previous = ""
	if len(characters) == 1 {
		t.emit(verbatim(run))
		return rest
	}
	for i, character := range characters {
		t.emit(token{kind: stopWord, term: termOf(string(character))})
		if i > 0 {
			t.emit(verbatim(string(characters[i-1 : i+1])))
		}
	}
	return rest
}

// readCompound emits words that joiners hold together, and then the whole of them.
func (t *tokenizer) readCompound(text string) (rest string) {
	rest = t.readWord(text)
	isIdentifier := false
	for {
		joiner, next := span(rest, isJoiner)
		if joiner == "" || len(joiner) > len("://") || !startsWord(next) {
			break
		}
		// Prose hyphenates as it pleases, so "boundary-layer" is only the phrase "boundary layer".
		isIdentifier = isIdentifier || joiner != "-"
		rest = t.readWord(next)
	}
	if suffix, next := span(rest, func(r rune) bool { return r == '+' || r == '#' }); suffix != "" && !startsWord(next) {
		rest, isIdentifier = next, true // C++, C#
	}
	if isIdentifier {
		t.emit(token{kind: identifier, term: termOf(fold(text[:len(text)-len(rest)]))})
	}
	return rest
}

func (t *tokenizer) readWord(text string) (rest string) {
	written, rest := span(text, isWordRune)
	t.emitPrefixes(written)
	if len(written) > maxWordBytes {
		t.emit(verbatim(fold(written)))
		return rest
	}
	if after, ok := strings.CutPrefix(rest, "'"); ok {
		if ending, next := span(after, isWordRune); contractions[fold(ending)] {
			rest = next
			if fold(ending) == "t" {
				written = "not"
			}
		}
	}
	parts := partsOf(written)
	if len(parts) != 1 || parts[0] != written {
		t.emit(token{kind: identifier, term: termOf(t.stem(fold(written)))})
	}
	for _, part := range parts {
		t.emitWord(fold(part))
	}
	return rest
}

// emitPrefixes lets a hash or a generated id be found by its beginning. Each prefix gets the term
// that it would have as a word. A query's prefixes are emitted too, so a whole hash also finds its short form.
func (t *tokenizer) emitPrefixes(written string) {
	if len(written) <= shortHashLength || !isGenerated(written) {
		return
	}
	for _, length := range prefixLengths {
		if length < len(written) {
			t.emit(token{kind: prefix, term: termOf(t.stem(strings.ToLower(written[:length])))})
		}
	}
}

// isGenerated reports whether a word mixes ASCII letters and digits as no name does: a letter follows a digit.
func isGenerated(written string) bool {
	firstDigit := strings.IndexFunc(written, unicode.IsDigit)
	return firstDigit >= 0 && strings.ContainsFunc(written[firstDigit:], unicode.IsLetter) &&
		!strings.ContainsFunc(written, func(r rune) bool { return r >= utf8.RuneSelf })
}

// partsOf finds the words in parseHTTPReply or drone7, and the number in v2. It drops fragments
// that would match by chance, and leaves whole what mixes letters and digits freely, as a hash does.
func partsOf(written string) (parts []string) {
	letters, digits := span(written, func(r rune) bool { return !unicode.IsDigit(r) })
	if _, others := span(digits, unicode.IsDigit); letters == "" || others != "" {
		return []string{written}
	}
	if digits != "" && strings.EqualFold(letters, "v") {
		return []string{digits}
	}
	for letters != "" {
		var part string
		if part, letters = cutCamelCase(letters); len(part) > 1 || part == written {
			parts = append(parts, part)
		}
	}
	return parts
}

func cutCamelCase(letters string) (part, rest string) {
	var last rune
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) {
			// One small letter after capitals is a plural, as in URLs.
			following, _ := span(letters[i+utf8.RuneLen(r):], unicode.IsLower)
			if unicode.IsLower(last) || len(following) > 1 {
				return letters[:i], letters[i:]
			}
		}
		last = r
	}
	return letters, ""
}

func (t *tokenizer) emitWord(folded string) {
	if stopWords[folded] {
		t.emit(token{kind: stopWord, term: termOf(" " + folded)})
		t.previous = ""
		return
	}
	stem := t.stem(folded)
	t.emit(token{kind: word, term: termOf(stem), folded: folded, stem: stem})
	if t.previous != "" {
		t.emit(token{kind: phrase, term: termOf(t.previous + " " + stem)})
	}
	t.previous = stem
}
