// Package vector holds the two compact forms of an embedding: a byte per dimension, which gives
// cosines, and a bit per dimension, which finds the few vectors worth reading.
package vector

import (
	"math"
	"strconv"

	"github.com/fleetline/fleetline/model"
)

// Packed is an embedding's direction, with one signed byte per dimension.
// It is empty for a text in which the model knows no token.
type Packed []byte

// Pack scales an embedding so that its largest component fills a byte, and rounds it.
func Pack(embedding []float32) Packed {
	var largest float64
	for _, component := range embedding {
		largest = max(largest, math.Abs(float64(component)))
	}
	if largest == 0 {
		return nil
	}
	packed := make(Packed, model.Dimensions)
	for i, component := range embedding {
		packed[i] = byte(int8(math.Round(float64(component) / largest * math.MaxInt8)))
	}
	return packed
}

// Cosine returns the cosine between p and a vector of length 1, or 0 if either is empty.
func (p Packed) Cosine(unit []float32) float64 {
	if len(p) != model.Dimensions || len(unit) != model.Dimensions {
		return 0
	}
	// Two sums, because each addition must wait for the one before it.
	var evens, odds float32
	var squares int32
	for i := 0; i < model.Dimensions-1; i += 2 {
		even, odd := int32(int8(p[i])), int32(int8(p[i+1]))
		evens += float32(even) * unit[i]
		odds += float32(odd) * unit[i+1]
		squares += even*even + odd*odd
	}
	return float64(evens+odds) / math.Sqrt(float64(squares))
}

// Centre returns the mean direction of the vectors that are not empty, with length 1, or nil.
func Centre(vectors []Packed) []float32 {
	var sum []float32
	for _, packed := range vectors {
		if len(packed) == 0 {
			continue
		}
		if sum == nil {
			sum = make([]float32, len(packed))
		}
		for i, component := range normalise(packed.floats()) {
			sum[i] += component
		}
	}
	return normalise(sum)
}

// String writes p in the text form of SQL's vector type.
func (p Packed) String() string {
	text := []byte{'['}
	for i, b := range p {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(int8(b)), 10)
	}
	return string(append(text, ']'))
}

func (p Packed) floats() []float32 {
	floats := make([]float32, len(p))
	for i, b := range p {
		floats[i] = float32(int8(b))
	}
	return floats
}

func normalise(vector []float32) []float32 {
	var squares float32
	for _, component := range vector {
		squares += component * component
	}
	if squares == 0 {
		return nil
	}
	length := float32(math.Sqrt(float64(squares)))
	for i := range vector {
		vector[i] /= length
	}
	return vector
}
