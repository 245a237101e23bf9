// Package model turns text into vectors, in plain Go.
//
// There are three kinds of embedder: a BERT encoder, which is the default; a Model2Vec static model, which is
// a table with a row per token; and a feature hash, which serves where no model can be had.
// A bundle is a folder with a model's files, as its publisher wrote them.
package model

import (
	"context"
	"math"
)

// Dimensions is the width of every vector. A narrower model is padded with zeros,
// which leaves its cosines unchanged.
const Dimensions = 512

// Embedder turns text into a vector. Implementations are safe for concurrent use.
type Embedder interface {
	// Identity names the vector space. Vectors of different identities must never be compared.
	Identity() string
	// Embed returns the vector of a stored text. It has Dimensions values and length 1,
	// or is nil for a text with no known token.
	Embed(text string) []float32
	// EmbedQuery is Embed for a question. Some models were trained to read the two differently.
	EmbedQuery(text string) []float32
	// Knows reports whether word is one whole token of the model.
	// Other words are spelled from pieces, which gives nonsense a vector too.
	Knows(word string) bool
	// IsSlow reports whether a text takes milliseconds, as with BERT, rather than microseconds.
	IsSlow() bool
}

// Reranker reads a query together with each passage, which is slower and more exact than comparing vectors.
type Reranker interface {
	// Rerank returns a score for each passage, higher for a better answer. It uses every core.
	Rerank(ctx context.Context, query string, passages []string) ([]float32, error)
}

// normalize scales vector to length 1 in place. It returns nil for a vector with no direction.
func normalize(vector []float32) []float32 {
	var squares float64
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	if squares == 0 || math.IsNaN(squares) || math.IsInf(squares, 0) {
		return nil
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := range vector {
		vector[i] *= scale
	}
	return vector
}
