package tokenizer

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A class says what a character does to the word being read.
type class uint8

const (
	letter    class = iota // joins the word
	dropped                // vanishes without ending the word
	separator              // ends the word
	alone                  // is a word of its own
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for char := range rune(utf8.RuneSelf) {
		switch {
		case char == ' ', char == '\t', char == '\n', char == '\r':
			classes[char] = separator
		case unicode.IsControl(char):
			classes[char] = dropped
		case !unicode.IsLetter(char) && !unicode.IsDigit(char):
			classes[char] = alone
		}
	}
	return classes
}()

// han holds the blocks that BERT calls Chinese, with the bounds of the tokenizers library.
var han = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

// normalization is what a tokenizer does to text before it looks words up.
type normalization struct {
	lowercase    bool
	stripAccents bool
	splitHan     bool // each Han character is a word
}

func (n normalization) classify(char rune) class {
	switch {
	case char < utf8.RuneSelf:
		return asciiClasses[char]
	case char == utf8.RuneError, unicode.In(char, unicode.Cc, unicode.Cf, unicode.Co), n.stripAccents && unicode.Is(unicode.Mn, char):
		return dropped
	case unicode.IsSpace(char):
		return separator
	case unicode.IsPunct(char), n.splitHan && unicode.Is(han, char):
		return alone
	default:
		return letter
	}
}

// Words splits text as uncased BERT does: in lower case, without accents or control characters,
// and with each punctuation mark and Han character on its own. A word is valid until the next one.
func Words(text string) iter.Seq[[]byte] {
	return normalization{lowercase: true, stripAccents: true, splitHan: true}.words(text)
}

func (n normalization) words(text string) iter.Seq[[]byte] {
	if n.stripAccents {
		// Decomposing turns accents into marks of their own, which classify drops.
		text = norm.NFD.String(text)
	}
	return func(yield func([]byte) bool) {
		word := make([]byte, 0, 64)
		endWord := func() bool {
			more := len(word) == 0 || yield(word)
			word = word[:0]
			return more
		}
		for _, char := range text {
			switch n.classify(char) {
			case letter:
				if n.lowercase {
					char = unicode.ToLower(char)
				}
				word = utf8.AppendRune(word, char)
			case separator:
				if !endWord() {
					return
				}
			case alone:
				if !endWord() {
					return
				}
				word = utf8.AppendRune(word, char)
				if !endWord() {
					return
				}
			case dropped:
			}
		}
		endWord()
	}
}
