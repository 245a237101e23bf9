package vector

import (
	"crypto/sha512"
	"math/bits"

	"github.com/fleetline/fleetline/model"
)

// Sketch holds the signs of a vector after a fixed random rotation. The share of bits in which
// two sketches differ estimates the angle between their vectors.
type Sketch [model.Dimensions / 64]uint64

// rotationSigns fix the rotation. Sketches are stored, so these are part of the storage format.
var rotationSigns = [...][sha512.Size]byte{
	sha512.Sum512([]byte("fleetline sketch 1")),
	sha512.Sum512([]byte("fleetline sketch 2")),
}

// rotate spreads a vector evenly over all dimensions, so that every sign carries information even
// if the vector is sparse or padded. Each round flips signs and applies a Hadamard transform.
func rotate(vector []float32) (rotated [model.Dimensions]float32) {
	copy(rotated[:], vector)
	for _, signs := range rotationSigns {
		for i := range rotated {
			if signs[i/8]>>(i%8)&1 == 1 {
				rotated[i] = -rotated[i]
			}
		}
		for half := 1; half < len(rotated); half *= 2 {
			for start := 0; start < len(rotated); start += 2 * half {
				for i := start; i < start+half; i++ {
					a, b := rotated[i], rotated[i+half]
					rotated[i], rotated[i+half] = a+b, a-b
				}
			}
		}
	}
	return rotated
}

func signsOf(rotated *[model.Dimensions]float32) (sketch Sketch) {
	for i, component := range rotated {
		if component > 0 {
			sketch[i/64] |= 1 << (i % 64)
		}
	}
	return sketch
}

// Sketch returns the sketch of p, which is zero if p is empty.
func (p Packed) Sketch() Sketch {
	rotated := rotate(p.floats())
	return signsOf(&rotated)
}

// Estimator compares one query with many sketches.
type Estimator struct {
	sketch Sketch
	// sums[i][b] adds up the rotated query over the dimensions that b sets in byte i of a sketch.
	// Small integers keep the table in the CPU's first cache.
	sums [model.Dimensions / 8][256]int16
}

// sumScale leaves a sum of eight components well inside an int16. Two rounds of rotate stretch
// a vector of length 1 to length 512.
const sumScale = 16

// NewEstimator prepares a query of length 1.
func NewEstimator(query []float32) *Estimator {
	rotated := rotate(query)
	estimator := &Estimator{sketch: signsOf(&rotated)}
	for i := range estimator.sums {
		sums := &estimator.sums[i]
		for bit, component := range rotated[8*i:][:8] {
			step, with := int16(sumScale*component), sums[1<<bit:]
			for b, without := range sums[:1<<bit] {
				with[b] = without + step
			}
		}
	}
	return estimator
}

// Distances counts the bits in which each sketch differs from the query's own. It is the quickest estimate.
func (p *Estimator) Distances(sketches []Sketch, into []uint16) {
	q := &p.sketch
	for i := range sketches {
		s := &sketches[i]
		into[i] = uint16(differing(s[0], q[0]) + differing(s[1], q[1]) + differing(s[2], q[2]) + differing(s[3], q[3]) +
			differing(s[4], q[4]) + differing(s[5], q[5]) + differing(s[6], q[6]) + differing(s[7], q[7]))
	}
}

func differing(a, b uint64) int { return bits.OnesCount64(a ^ b) }

// Closeness grows with the cosine between the query and the vector behind s. It is slower than
// Distances and more accurate, since it keeps the query's magnitudes.
func (p *Estimator) Closeness(s *Sketch) (closeness int) {
	for i, word := range s {
		sums := (*[8][256]int16)(p.sums[8*i:])
		closeness += int(sums[0][byte(word)]) + int(sums[1][byte(word>>8)]) + int(sums[2][byte(word>>16)]) + int(sums[3][byte(word>>24)]) +
			int(sums[4][byte(word>>32)]) + int(sums[5][byte(word>>40)]) + int(sums[6][byte(word>>48)]) + int(sums[7][word>>56])
	}
	return closeness
}
