package vector

import (
	"crypto/sha512"
	"math"
	"math/bits"

	"github.com/fleetline/fleetline/model"
)

// Bits holds the signs of a rotated vector. The share of bits in which two differ estimates
// the angle between their vectors.
type Bits [model.Dimensions / 64]uint64

// Sketch describes a vector v by its difference r from a centre c, such as the mean of a segment.
// A model's vectors all lean one way, so the signs of v itself would be much the same for every text.
//
// For a query q, the cosine q·v is q·c + c·r + (q-c)·r. Only the last part has to be estimated.
type Sketch struct {
	Signs  Bits    // of r
	Radius float32 // the length of r
	Offset float32 // c·r
	// Bias is what the centre adds to the sum that Estimator.Fine takes over Signs.
	Bias float32
}

// NoSketch stands for a missing vector. Its estimates are below every cosine.
var NoSketch = Sketch{Offset: -3}

// Rotated is a vector after a fixed random rotation, which keeps lengths and angles. It spreads
// the vector over all dimensions, so that every sign carries information even if the vector is padded.
type Rotated [model.Dimensions]float32

// rotationSigns fix the rotation. Sketches are stored, so these are part of the storage format.
var rotationSigns = [...][sha512.Size]byte{
	sha512.Sum512([]byte("fleetline sketch 1")),
	sha512.Sum512([]byte("fleetline sketch 2")),
}

// rotate flips signs and applies a Hadamard transform, twice.
func rotate(vector []float32) (rotated Rotated) {
	for i, component := range vector {
		rotated[i] = component / model.Dimensions // the two transforms stretch it by as much
	}
	for _, signs := range &rotationSigns {
		for i, component := range &rotated {
			rotated[i] = math.Float32frombits(math.Float32bits(component) ^ uint32(signs[i/8]>>(i%8))<<31)
		}
		for half := 1; half < len(rotated); half *= 2 {
			for start := 0; start < len(rotated); start += 2 * half {
				low, high := rotated[start:][:half], rotated[start+half:][:half]
				for i, a := range low {
					low[i], high[i] = a+high[i], a-high[i]
				}
			}
		}
	}
	return rotated
}

// sketch describes v around a centre.
func (v *Rotated) sketch(centre *Rotated) (sketch Sketch) {
	var squares float32
	for i, c := range centre {
		r := v[i] - c
		negative := math.Float32bits(r) >> 31
		sketch.Signs[i/64] |= uint64(1-negative) << (i % 64)
		squares += r * r
		sketch.Offset += c * r
		sketch.Bias += math.Float32frombits(math.Float32bits(c) ^ negative<<31)
	}
	sketch.Radius = float32(math.Sqrt(float64(squares)))
	return sketch
}

// Sketches returns the mean of some vectors, and the sketch of each around it. An empty one gets NoSketch.
func Sketches(vectors []Packed) (centre *Rotated, sketches []Sketch) {
	centre = new(rotate(Mean(vectors)))
	sketches = make([]Sketch, len(vectors))
	for i, packed := range vectors {
		sketches[i] = NoSketch
		if len(packed) > 0 {
			rotated := rotate(packed.Unit())
			sketches[i] = rotated.sketch(centre)
		}
	}
	return centre, sketches
}

// Estimator estimates the cosines between one query and the vectors behind many sketches.
type Estimator struct {
	query Rotated
	// sums[i][b] adds up the query over the dimensions of byte i of a sketch, with the signs that b gives.
	// Small integers keep the table in the CPU's first cache.
	sums [model.Dimensions / 8][256]int16
}

const (
	// sumScale leaves a sum of eight components well inside an int16.
	sumScale = 8192
	// meanSignSum is what a rotated vector of length 1 adds up to with its own signs: √(2·512/π).
	meanSignSum = 18.05
)

// cosineAt gives the cosine that a number of differing bits stands for.
var cosineAt = func() (table [model.Dimensions + 1]float32) {
	for differing := range table {
		table[differing] = float32(math.Cos(math.Pi * float64(differing) / model.Dimensions))
	}
	return table
}()

// NewEstimator prepares a query of length 1.
func NewEstimator(query []float32) *Estimator {
	e := &Estimator{query: rotate(query)}
	for i := range e.sums {
		sums, components := &e.sums[i], e.query[8*i:][:8]
		for _, component := range components {
			sums[0] -= int16(sumScale * component)
		}
		for bit, component := range components {
			step, with := 2*int16(sumScale*component), sums[1<<bit:]
			for b, without := range sums[:1<<bit] {
				with[b] = without + step
			}
		}
	}
	return e
}

// Rough estimates the cosine of every sketch around one centre, from the bits that differ from the
// query's own. It also returns the query's dot product with the centre, which Fine needs.
func (e *Estimator) Rough(centre *Rotated, sketches []Sketch, into []float32) (centreDot float32) {
	for i, c := range centre {
		centreDot += e.query[i] * c
	}
	own := e.query.sketch(centre)
	q := &own.Signs
	for i := range sketches {
		sketch := &sketches[i]
		s := &sketch.Signs
		distance := differing(s[0], q[0]) + differing(s[1], q[1]) + differing(s[2], q[2]) + differing(s[3], q[3]) +
			differing(s[4], q[4]) + differing(s[5], q[5]) + differing(s[6], q[6]) + differing(s[7], q[7])
		into[i] = centreDot + sketch.Offset + own.Radius*sketch.Radius*cosineAt[distance]
	}
	return centreDot
}

func differing(a, b uint64) int { return bits.OnesCount64(a ^ b) }

// Fine is slower than Rough and more accurate, since it keeps the query's magnitudes.
func (e *Estimator) Fine(centreDot float32, sketch *Sketch) float32 {
	sum := 0
	for i, word := range &sketch.Signs {
		sums := (*[8][256]int16)(e.sums[8*i:])
		sum += int(sums[0][byte(word)]) + int(sums[1][byte(word>>8)]) + int(sums[2][byte(word>>16)]) + int(sums[3][byte(word>>24)]) +
			int(sums[4][byte(word>>32)]) + int(sums[5][byte(word>>40)]) + int(sums[6][byte(word>>48)]) + int(sums[7][word>>56])
	}
	return centreDot + sketch.Offset + sketch.Radius*(float32(sum)/sumScale-sketch.Bias)/meanSignSum
}
