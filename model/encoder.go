package model

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/model/internal/bert"
	"github.com/fleetline/fleetline/model/internal/simd"
	"github.com/fleetline/fleetline/model/internal/wordpiece"
)

// Kernels names the arithmetic routines that BERT models use on this processor.
func Kernels() string { return simd.Best().Name }

// transformer is a BERT network with all that is needed to feed it text.
type transformer struct {
	settings
	network    *bert.Network
	tokenizer  *wordpiece.Tokenizer
	start, end []int32 // [CLS] and [SEP]
}

// newTransformer leaves the network for the caller to set.
func newTransformer(tokenizerJSON []byte, config bert.Config, s settings) (*transformer, error) {
	tokenizer, err := wordpiece.Parse(tokenizerJSON)
	if err != nil {
		return nil, err
	}
	start, hasStart := tokenizer.ID("[CLS]")
	end, hasEnd := tokenizer.ID("[SEP]")
	switch {
	case !hasStart || !hasEnd:
		return nil, errors.New("the tokenizer lacks [CLS] or [SEP]")
	case tokenizer.Size > config.Vocabulary:
		return nil, errors.New("the tokenizer has more tokens than the model")
	case s.MaxTokens <= specialTokensInPair:
		return nil, errors.New("the limit on tokens leaves no room for text")
	case config.IsClassifier() && config.Segments < 2:
		return nil, errors.New("the classifier cannot read a pair of texts")
	}
	return &transformer{settings: s, tokenizer: tokenizer, start: []int32{start}, end: []int32{end}}, nil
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
	if !slices.ContainsFunc(ids, func(id int32) bool { return id != e.tokenizer.Unknown }) {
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
