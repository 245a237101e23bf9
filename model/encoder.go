package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/model/internal/bert"
	"github.com/fleetline/fleetline/model/internal/simd"
	"github.com/fleetline/fleetline/model/internal/tokenizer"
)

// Kernels names the arithmetic routines that BERT models use on this processor.
func Kernels() string { return simd.Best().Name }

// transformer is a BERT network with all that is needed to feed it text.
type transformer struct {
	settings
	network    *bert.Network
	tokenizer  *tokenizer.Tokenizer
	start, end []int32 // the special tokens around a text
}

// newTransformer leaves the network for the caller to set.
func newTransformer(tokenizerJSON []byte, config bert.Config, s settings) (*transformer, error) {
	t, err := tokenizer.Parse(tokenizerJSON)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", tokenizerName, err)
	case t.Start == tokenizer.None || t.End == tokenizer.None:
		return nil, errors.New("the tokenizer lacks the tokens that start and end a text")
	case t.Size > config.Vocabulary:
		return nil, errors.New("the tokenizer has more tokens than the model")
	case s.MaxTokens <= specialTokensInPair:
		return nil, errors.New("the limit on tokens leaves no room for text")
	case config.IsClassifier() && (config.Segments < 2 || !t.IsWordPiece):
		return nil, errors.New("a cross-encoder needs a WordPiece tokenizer and two token types")
	}
	return &transformer{settings: s, tokenizer: t, start: []int32{t.Start}, end: []int32{t.End}}, nil
}

const (
	specialTokensInText = 2
	specialTokensInPair = 3
)

func (t *transformer) tokenize(text string, limit int) []int32 {
	if t.Lowercase {
		text = strings.ToLower(text)
	}
	return t.tokenizer.Tokenize(text, limit)
}

// encoder is a BERT sentence encoder.
type encoder struct {
	*transformer
	identity string
}

func (e encoder) Identity() string                 { return e.identity }
func (e encoder) IsSlow() bool                     { return true }
func (e encoder) Knows(word string) bool           { return e.tokenizer.Knows(word) }
func (e encoder) Embed(text string) []float32      { return e.embed(e.PassagePrompt, text) }
func (e encoder) EmbedQuery(text string) []float32 { return e.embed(e.QueryPrompt, text) }

func (e encoder) embed(prompt, text string) []float32 {
	limit := e.MaxTokens - specialTokensInText
	promptIDs := e.tokenize(prompt, limit)
	ids := e.tokenize(text, limit-len(promptIDs))
	// Texts of unknown tokens alone would all have much the same vector, and find each other.
	if !e.tokenizer.AnyKnown(ids) {
		return nil
	}
	vector := make([]float32, Dimensions)
	copy(vector, e.network.Encode(slices.Concat(e.start, promptIDs, ids, e.end), e.Pooling))
	return normalize(vector)
}

// crossEncoder is a BERT classifier of pairs of texts.
type crossEncoder struct{ *transformer }

func (c crossEncoder) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	limit := c.MaxTokens - specialTokensInPair
	queryIDs := c.tokenize(query, limit)
	return mapParallel(ctx, passages, 0, func(passage string) float32 {
		// Where the two do not fit, the longer gives way, down to half of the room.
		first, second := queryIDs, c.tokenize(passage, limit)
		first = first[:min(len(first), max(limit-len(second), limit/2))]
		second = second[:min(len(second), limit-len(first))]
		return c.network.Score(slices.Concat(c.start, first, c.end, second, c.end), len(first)+specialTokensInText)
	})
}
