package model

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// appendIDs appends the ids of the known tokens among the first maxTokens of text.
// As in the model2vec Python package, unknown tokens count towards that limit.
func (t *tokenizer) appendIDs(ids []int32, text string) []int32 {
	text = firstChars(text, t.maxTextChars)
	for text != "" && len(ids) < maxTokens {
		at, literal := t.firstLiteral(text)
		for word := range words(text[:at]) {
			if ids = t.appendPieces(ids, word); len(ids) >= maxTokens {
				break
			}
		}
		if literal == nil {
			break
		}
		ids = append(ids, literal.ID)
		text = text[at+len(literal.Content):]
	}
	ids = ids[:min(len(ids), maxTokens)]
	return slices.DeleteFunc(ids, func(id int32) bool { return id == t.unknown })
}

// firstLiteral finds the earliest added token. Without one it returns the end of text and nil.
func (t *tokenizer) firstLiteral(text string) (at int, literal *addedToken) {
	at = len(text)
	for i := range t.literals {
		if index := strings.Index(text, t.literals[i].Content); index >= 0 && index < at {
			at, literal = index, &t.literals[i]
		}
	}
	return at, literal
}

// appendPieces covers word with the longest pieces first. A word that cannot be covered is unknown as a whole.
func (t *tokenizer) appendPieces(ids []int32, word []byte) []int32 {
	if len(word) > t.maxWordChars && utf8.RuneCount(word) > t.maxWordChars {
		return append(ids, t.unknown)
	}
	before := len(ids)
	for pieces := t.starts; len(word) > 0; pieces = t.continuations {
		id, length := longestPrefix(pieces, word[:min(len(word), t.longestPiece)])
		if length == 0 {
			return append(ids[:before], t.unknown)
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

func firstChars(text string, count int) string {
	if len(text) <= count {
		return text
	}
	for offset := range text {
		if count == 0 {
			return text[:offset]
		}
		count--
	}
	return text
}
