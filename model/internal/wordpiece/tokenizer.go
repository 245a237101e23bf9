// Package wordpiece is BERT's tokenizer: it splits text into words, and words into the pieces of a vocabulary.
package wordpiece

import (
	"strings"
	"unicode/utf8"
)

// Tokenizer turns text into the ids of one model. It is safe for concurrent use.
type Tokenizer struct {
	Unknown          int32 // the id of a word that the pieces cannot spell
	Size             int   // one more than the highest id
	MedianPieceChars int

	normalization
	starts        map[string]int32 // pieces that begin a word
	continuations map[string]int32 // pieces that go on with one, without their prefix
	added         []addedToken
	longestPiece  int // in bytes
	maxWordChars  int
}

// ID returns the id of a token such as [CLS].
func (t *Tokenizer) ID(token string) (id int32, found bool) {
	id, found = t.starts[token]
	return id, found
}

// Knows reports whether word is one whole token.
func (t *Tokenizer) Knows(word string) bool {
	count, known := 0, false
	for part := range t.words(word) {
		_, known = t.starts[string(part)]
		count++
	}
	return count == 1 && known
}

// Tokenize returns the ids of the first limit tokens of text. It adds no special tokens.
func (t *Tokenizer) Tokenize(text string, limit int) []int32 {
	ids := make([]int32, 0, min(limit, len(text)))
	for text != "" && len(ids) < limit {
		at, added := t.firstAdded(text)
		for word := range t.words(text[:at]) {
			if ids = t.appendPieces(ids, word); len(ids) >= limit {
				break
			}
		}
		if added == nil {
			break
		}
		ids = append(ids, added.ID)
		text = text[at+len(added.Content):]
	}
	return ids[:min(len(ids), limit)]
}

// firstAdded finds the earliest added token. Without one it returns the end of text and nil.
func (t *Tokenizer) firstAdded(text string) (at int, added *addedToken) {
	at = len(text)
	for i := range t.added {
		if index := strings.Index(text, t.added[i].Content); index >= 0 && index < at {
			at, added = index, &t.added[i]
		}
	}
	return at, added
}

// appendPieces covers word with the longest pieces first. A word that cannot be covered is unknown as a whole.
func (t *Tokenizer) appendPieces(ids []int32, word []byte) []int32 {
	if len(word) > t.maxWordChars && utf8.RuneCount(word) > t.maxWordChars {
		return append(ids, t.Unknown)
	}
	before := len(ids)
	for pieces := t.starts; len(word) > 0; pieces = t.continuations {
		id, length := longestPrefix(pieces, word[:min(len(word), t.longestPiece)])
		if length == 0 {
			return append(ids[:before], t.Unknown)
		}
		ids = append(ids, id)
		word = word[length:]
	}
	return ids
}

func longestPrefix(pieces map[string]int32, word []byte) (id int32, length int) {
	for length = len(word); length > 0; length-- {
		if id, found := pieces[string(word[:length])]; found {
			return id, length
		}
	}
	return 0, 0
}
