package model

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

// spacedHan holds the blocks that BERT calls Chinese, with the bounds of the tokenizers library.
var spacedHan = &unicode.RangeTable{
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

func classify(char rune) class {
	switch {
	case char < utf8.RuneSelf:
		return asciiClasses[char]
	case char == utf8.RuneError, unicode.In(char, unicode.Cc, unicode.Cf, unicode.Co, unicode.Mn):
		return dropped
	case unicode.IsSpace(char):
		return separator
	case unicode.IsPunct(char), unicode.Is(spacedHan, char):
		return alone
	default:
		return letter
	}
}

// words splits text as uncased BERT does: in lower case, without accents or control characters,
// and with each punctuation mark and Han character on its own. A word is valid until the next one.
func words(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		word := make([]byte, 0, 64)
		endWord := func() bool {
			more := len(word) == 0 || yield(word)
			word = word[:0]
			return more
		}
		// Decomposing turns accents into marks of their own, which classify drops.
		for _, char := range norm.NFD.String(text) {
			switch classify(char) {
			case letter:
				word = utf8.AppendRune(word, unicode.ToLower(char))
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
