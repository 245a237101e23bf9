package tokenizer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// wordStart is how SentencePiece writes the space before a word.
	wordStart = "▁"
	// unknownPenalty puts an unknown character this far below the least likely piece.
	unknownPenalty = 10
)

// unigram splits text at spaces, and covers each word with the pieces that are most likely together.
type unigram struct {
	charMap      charMap
	ids          map[string]int32
	scores       []float64 // by id
	unknown      int32
	unknownScore float64
	longestPiece int // in bytes
}

func (t *Tokenizer) useUnigram(f *file) (err error) {
	pieces := f.Model.Vocabulary
	u := &unigram{ids: make(map[string]int32, len(pieces)), scores: make([]float64, len(pieces))}
	for _, s := range f.Normalizer.flatten() {
		switch {
		case s.Type == "Precompiled":
			if u.charMap, err = parseCharMap(s.CharMap); err != nil {
				return err
			}
		case s.Type == "", s.Type == "Strip", s.Type == "Replace" && s.Pattern.Regex == " {2,}":
			// Splitting at spaces does the same.
		default:
			return fmt.Errorf("its normalizer is %q", s.Type)
		}
	}
	splitters := slices.DeleteFunc(f.PreTokenizer.flatten(), func(s step) bool { return s.Type == "WhitespaceSplit" })
	switch {
	case len(splitters) != 1 || splitters[0].Type != "Metaspace":
		return fmt.Errorf("its pre-tokenizer is %q, not Metaspace", f.PreTokenizer.Type)
	case f.Model.ByteFallback:
		return errors.New("it spells unknown characters as bytes")
	case f.Model.UnknownID == nil || *f.Model.UnknownID < 0 || int(*f.Model.UnknownID) >= len(pieces):
		return errors.New("the unknown token is not in the vocabulary")
	}
	for i, piece := range pieces {
		u.ids[piece.text], u.scores[i] = int32(i), piece.score
		u.longestPiece = max(u.longestPiece, len(piece.text))
	}
	u.unknown, u.unknownScore = *f.Model.UnknownID, slices.Min(u.scores)-unknownPenalty
	t.Unknown, t.appendIDs = u.unknown, u.appendIDs
	return nil
}

func (u *unigram) appendIDs(ids []int32, text string, limit int) []int32 {
	for word := range strings.FieldsSeq(u.charMap.apply(text)) {
		// Some scripts have no spaces, so a word may be far longer than the model reads.
		word = word[:min(len(word), limit*u.longestPiece)]
		if ids = u.appendWord(ids, wordStart+word); len(ids) >= limit {
			break
		}
	}
	return ids
}

// appendWord is the Viterbi algorithm: it finds the best way to cover each prefix of word from the shorter ones.
func (u *unigram) appendWord(ids []int32, word string) []int32 {
	type cover struct {
		score     float64
		lastStart int
		lastID    int32
	}
	best := slices.Repeat([]cover{{score: math.Inf(-1)}}, len(word)+1)
	best[0].score = 0
	extend := func(start, end int, id int32, score float64) {
		if score += best[start].score; score > best[end].score {
			best[end] = cover{score: score, lastStart: start, lastID: id}
		}
	}
	for start := range word {
		for end := start + 1; end <= min(len(word), start+u.longestPiece); end++ {
			if id, found := u.ids[word[start:end]]; found {
				extend(start, end, id, u.scores[id])
			}
		}
		_, charBytes := utf8.DecodeRuneInString(word[start:])
		extend(start, start+charBytes, u.unknown, u.unknownScore)
	}
	first := len(ids)
	for end := len(word); end > 0; end = best[end].lastStart {
		// A run of unknown characters is one token.
		if id := best[end].lastID; id != u.unknown || len(ids) == first || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}
