// Package tokenizer turns text into token ids, as a model's tokenizer.json says.
// It has the two kinds that BERT models use: WordPiece, and SentencePiece's Unigram for multilingual ones.
package tokenizer

import (
	"slices"
	"strings"
)

// None is the id of a special token that a tokenizer lacks.
const None = -1

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	Start, End       int32 // the tokens that go around a text, such as [CLS] and [SEP]
	Unknown          int32 // the token for what the vocabulary cannot spell
	Size             int   // one more than the highest id
	MedianPieceChars int
	IsWordPiece      bool

	space int32 // a token that only marks the start of a word, or None
	added []addedToken
	// appendIDs tokenizes text that has no added token in it. It may stop once there are limit ids.
	appendIDs func(ids []int32, text string, limit int) []int32
}

// An addedToken, such as [MASK], is matched as it is written, before words are split.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	Normalized bool   `json:"normalized"`
	Special    bool   `json:"special"`
}

// Knows reports whether word is one whole token.
func (t *Tokenizer) Knows(word string) bool {
	ids := t.appendIDs(nil, word, 2)
	return len(ids) == 1 && t.AnyKnown(ids)
}

// AnyKnown reports whether ids hold anything but unknown words.
func (t *Tokenizer) AnyKnown(ids []int32) bool {
	return slices.ContainsFunc(ids, func(id int32) bool { return id != t.Unknown && id != t.space })
}

// Tokenize returns the ids of the first limit tokens of text. It adds no special tokens.
func (t *Tokenizer) Tokenize(text string, limit int) []int32 {
	ids := make([]int32, 0, min(limit, len(text)))
	for text != "" && len(ids) < limit {
		at, added := t.firstAdded(text)
		ids = t.appendIDs(ids, text[:at], limit)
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
