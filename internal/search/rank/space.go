package rank

import (
	"maps"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/search/vector"
)

const (
	// baselineWeight is how many claims the model's baseline counts for in the centre of a neighbourhood.
	baselineWeight = 6
	// damping limits how far one neighbour weakens its own direction. At 0 it would remove it.
	damping = 0.15
	// topicWeight is what having one topic adds. Without it, a claim that is far from all others is near to one of them by chance.
	topicWeight = 0.2
)

// space is a new claim and its candidates as one model sees them, in vectors of length 1.
//
// The claims of one project share so much that their cosines hardly differ. So what the new claim's
// neighbours have in common is taken out of every vector, which leaves what is particular to each.
type space struct {
	baseline *Baseline
	own      []float32
	others   map[int64][]float32
}

// newSpace takes one of each claim's vectors. Without a baseline or the claim's own vector, it has no others.
func newSpace(baseline *Baseline, own ComparedVectors, others map[int64]ComparedVectors, pick func(ComparedVectors) vector.Packed) space {
	s := space{baseline, pick(own).Unit(), map[int64][]float32{}}
	for id, other := range others {
		if packed := pick(other); len(packed) > 0 && baseline != nil && s.own != nil {
			s.others[id] = packed.Unit()
		}
	}
	return s
}

// likeness compares the claim with each of the others, mostly by what is particular to the two. It changes their vectors.
func (s space) likeness() map[int64]float64 {
	const repeatCosine = 0.97
	if len(s.others) == 0 {
		return map[int64]float64{}
	}
	ids, likeness := slices.Sorted(maps.Keys(s.others)), make(map[int64]float64, len(s.others))
	topic := s.topicOf(s.own)
	for _, id := range ids {
		likeness[id] = topicWeight * dot(topic, s.topicOf(s.others[id]))
	}
	// Repeats count once among the neighbours, or what they say would pass for common ground.
	var neighbours [][]float32
	own := slices.Clone(s.own)
	all := [][]float32{own}
	for _, id := range ids {
		all = append(all, s.others[id])
		if !slices.ContainsFunc(neighbours, func(other []float32) bool { return dot(s.others[id], other) > repeatCosine }) {
			neighbours = append(neighbours, s.others[id])
		}
	}
	weaken(all, s.meanOf(neighbours), 0)
	for _, v := range all {
		unit(v)
	}
	// This whitens the vectors: a direction counts for less, the more neighbours have it.
	// A short, vague claim is near to everything, and would otherwise be shown for everything.
	for _, neighbour := range neighbours {
		weaken(all, slices.Clone(neighbour), math.Sqrt(damping/(damping+dot(neighbour, neighbour))))
	}
	unit(own)
	for _, id := range ids {
		likeness[id] += dot(own, unit(s.others[id]))
	}
	return likeness
}

// topicOf returns the direction in which a claim differs from claims at large.
func (s space) topicOf(claim []float32) []float32 {
	topic := slices.Clone(claim)
	for i, common := range s.baseline.claims()[:len(topic)] {
		topic[i] -= common
	}
	return unit(topic)
}

// meanOf returns the mean of some claims' vectors and the baseline's.
func (s space) meanOf(vectors [][]float32) []float32 {
	mean, count := slices.Clone(s.baseline.claims()), float32(baselineWeight+len(vectors))
	for i := range mean {
		mean[i] *= baselineWeight / count
	}
	for _, v := range vectors {
		for i := range mean {
			mean[i] += v[i] / count
		}
	}
	return mean
}

// weaken multiplies by factor the part of each vector that lies along direction.
func weaken(vectors [][]float32, direction []float32, factor float64) {
	const noDirection = 1e-9
	square := dot(direction, direction)
	if square < noDirection {
		return
	}
	for _, v := range vectors {
		excess := float32((1 - factor) * dot(v, direction) / square)
		for i := range v {
			v[i] -= excess * direction[i]
		}
	}
}

// unit gives v the length 1, and returns it.
func unit(v []float32) []float32 {
	scale := float32(1 / max(math.Sqrt(dot(v, v)), 1e-6))
	for i := range v {
		v[i] *= scale
	}
	return v
}
