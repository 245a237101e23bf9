package ranktest

import (
	"strings"

	"github.com/fleetline/fleetline/model"
)

// Thesaurus is a model for tests. It knows the words that are its keys, and gives words with the
// same value the same meaning. Like a real model, it also finds a vector for words it does not know.
type Thesaurus map[string]string

// Identity implements model.Embedder.
func (Thesaurus) Identity() string { return "thesaurus" }

// IsSlow implements model.Embedder.
func (Thesaurus) IsSlow() bool { return false }

// Knows implements model.Embedder.
func (t Thesaurus) Knows(word string) bool { return t[word] != "" }

// EmbedQuery implements model.Embedder.
func (t Thesaurus) EmbedQuery(text string) []float32 { return t.Embed(text) }

// Embed implements model.Embedder.
func (t Thesaurus) Embed(text string) []float32 {
	meanings := []string{"anything"} // so that all texts are a little alike
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		meanings = append(meanings, t[word])
	}
	return model.NewHashEmbedder().Embed(strings.Join(meanings, " "))
}
