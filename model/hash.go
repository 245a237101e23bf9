package model

import (
	"hash/crc64"
	"unicode"
	"unicode/utf8"

	"github.com/fleetline/fleetline/model/internal/tokenizer"
)

// HashIdentity is the identity of the feature-hash embedder.
const HashIdentity = "feature-hash-v1"

const (
	// stemBytes is the length of the prefix that lets "migrate" meet "migration".
	stemBytes = 5
	// fullWeightBytes is the length from which a word counts in full. Short words are mostly
	// common ones, and there are no corpus statistics here to say so.
	fullWeightBytes = 7
	// slotsPerFeature spreads a feature, so that one chance collision cannot make two words alike.
	slotsPerFeature = 6
	// bitsPerSlot is nine bits to choose among Dimensions slots, and one for the sign.
	bitsPerSlot = 10
)

type hashEmbedder struct {
	table *crc64.Table
}

// NewHashEmbedder returns an embedder that needs no files. It knows spelling, not meaning:
// texts are close when they share words.
func NewHashEmbedder() Embedder {
	return hashEmbedder{table: crc64.MakeTable(crc64.ECMA)}
}

func (hashEmbedder) Identity() string { return HashIdentity }

func (hashEmbedder) IsSlow() bool { return false }

func (hashEmbedder) Knows(string) bool { return false }

func (h hashEmbedder) EmbedQuery(text string) []float32 { return h.Embed(text) }

func (h hashEmbedder) Embed(text string) []float32 {
	vector := make([]float32, Dimensions)
	for word := range tokenizer.Words(text) {
		first, _ := utf8.DecodeRune(word)
		if !unicode.IsLetter(first) && !unicode.IsNumber(first) {
			continue
		}
		weight := float32(min(len(word), fullWeightBytes))
		h.add(vector, word, weight)
		h.add(vector, word[:min(len(word), stemBytes)], weight)
	}
	return normalize(vector)
}

func (h hashEmbedder) add(vector []float32, feature []byte, weight float32) {
	bits := crc64.Checksum(feature, h.table)
	for range slotsPerFeature {
		slot := bits % Dimensions
		if bits&Dimensions == 0 {
			vector[slot] += weight
		} else {
			vector[slot] -= weight
		}
		bits >>= bitsPerSlot
	}
}
