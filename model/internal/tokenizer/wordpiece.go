package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// wordPiece splits text into words, and covers each with the longest pieces first.
type wordPiece struct {
	normalization
	starts        map[string]int32 // pieces that begin a word
	continuations map[string]int32 // pieces that go on with one, without their prefix
	unknown       int32
	longestPiece  int // in bytes
	maxWordChars  int
}

func (t *Tokenizer) useWordPiece(f *file) error {
	normalizer, pieces := f.Normalizer, f.Model.Vocabulary
	switch {
	case f.PreTokenizer.Type != "BertPreTokenizer":
		return fmt.Errorf("its pre-tokenizer is %q", f.PreTokenizer.Type)
	case normalizer.Type != "BertNormalizer":
		return fmt.Errorf("its normalizer is %q", normalizer.Type)
	case !normalizer.CleanText:
		return errors.New("its normalizer keeps control characters")
	case f.Model.Prefix == "":
		return errors.New("it has no prefix for the later pieces of a word")
	}
	w := &wordPiece{
		normalization: normalization{
			lowercase:    normalizer.Lowercase,
			stripAccents: *cmp.Or(normalizer.StripAccents, &normalizer.Lowercase),
			splitHan:     normalizer.SplitHan,
		},
		starts:        make(map[string]int32, len(pieces)),
		continuations: make(map[string]int32, len(pieces)/4),
		maxWordChars:  f.Model.MaxWordChars,
	}
	for _, piece := range pieces {
		if rest, continues := strings.CutPrefix(piece.text, f.Model.Prefix); continues {
			w.continuations[rest] = piece.id
		} else {
			w.starts[piece.text] = piece.id
		}
		w.longestPiece = max(w.longestPiece, len(piece.text))
	}
	var found bool
	if w.unknown, found = w.starts[f.Model.Unknown]; !found {
		return fmt.Errorf("the unknown token %q is not in the vocabulary", f.Model.Unknown)
	}
	t.IsWordPiece, t.Unknown, t.appendIDs = true, w.unknown, w.appendIDs
	return nil
}

func (w *wordPiece) appendIDs(ids []int32, text string, limit int) []int32 {
	for word := range w.words(text) {
		if ids = w.appendWord(ids, word); len(ids) >= limit {
			break
		}
	}
	return ids
}

// appendWord treats a word that cannot be covered as unknown as a whole.
func (w *wordPiece) appendWord(ids []int32, word []byte) []int32 {
	if len(word) > w.maxWordChars && utf8.RuneCount(word) > w.maxWordChars {
		return append(ids, w.unknown)
	}
	before := len(ids)
	for pieces := w.starts; len(word) > 0; pieces = w.continuations {
		id, length := longestPrefix(pieces, word[:min(len(word), w.longestPiece)])
		if length == 0 {
			return append(ids[:before], w.unknown)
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
