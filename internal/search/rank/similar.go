package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/vector"
)

const (
	// ComparisonDepth is how many claims the vectors name as candidates. Shared words name wordDepth more.
	ComparisonDepth, wordDepth = 48, 16
	// baselineWeight is how many claims the model's baseline counts for in the centre of a neighbourhood.
	baselineWeight = 6
	// wordWeight is what having all words in common adds to the likeness of two vectors.
	// A claim without a vector is judged by its words alone, at wordsAloneWeight.
	wordWeight, wordsAloneWeight = 0.4, 0.8
)

// Comparison looks for the claims that are about the same thing as a new one, whether they agree with it or not.
//
// The claims of one project share so much that their cosines hardly differ. So each vector is taken
// from the centre of the new claim's neighbourhood, which leaves what is particular to it.
type Comparison struct {
	// Terms are the claim's words and identifiers.
	Terms []analysis.Term
	// Vector is nil without a model. It reads the claim as a query, which finds more rivals than its stored vector does.
	Vector []float32

	baseline *Baseline
}

// NewComparison prepares a claim's text. The baseline may be nil.
func NewComparison(text string, baseline *Baseline) Comparison {
	comparison := Comparison{baseline: baseline}
	for _, term := range new(analysis.Analyser).Query(text).Terms {
		if term.Weight == 1 && !term.IsOpening {
			comparison.Terms = append(comparison.Terms, term.Term)
		}
	}
	if baseline != nil {
		comparison.Vector = baseline.embedder.EmbedQuery(text)
	}
	return comparison
}

// sharedWords gives each claim that has some of the terms a share from 0 to 1. Rare words count for more.
func (c Comparison) sharedWords(claims Claims) map[int64]float64 {
	shares, count := map[int64]float64{}, float64(claims.Count)
	for _, term := range c.Terms {
		postings := claims.Postings[term]
		rarity := math.Log(1+count/float64(len(postings))) / math.Log(1+count)
		for _, posting := range postings {
			shares[posting.Claim] = min(1, shares[posting.Claim]+rarity/math.Sqrt(float64(len(c.Terms)*posting.Length)))
		}
	}
	return shares
}

// Candidates names the claims whose Details Similar needs.
func (c Comparison) Candidates(claims Claims) (refs []Ref) {
	byWords := highestFirst(c.sharedWords(claims))
	for _, claim := range distinct(slices.Concat(claims.Nearest, byWords[:min(len(byWords), wordDepth)])) {
		refs = append(refs, Ref{Claim: claim})
	}
	return refs
}

// Similar returns those of the candidates that are alike enough, most alike first.
func (c Comparison) Similar(claims Claims, candidates []Ref, details map[Ref]Details) []int64 {
	var centre, own []float32
	if c.Vector != nil {
		centre = c.centre(candidates, details)
		// Queries lie apart from passages by as much as the two baselines do.
		own = unitDifference(c.Vector, difference(c.baseline.queries(), difference(c.baseline.passages(), centre)))
	}
	words, likeness := c.sharedWords(claims), map[int64]float64{}
	for _, ref := range candidates {
		score := wordsAloneWeight * words[ref.Claim]
		if other := details[ref].Vector.Unit(); other != nil && own != nil {
			score = dot(own, unitDifference(other, centre)) + wordWeight*words[ref.Claim]
		}
		if score >= minLikeness(claims.Count) {
			likeness[ref.Claim] = score
		}
	}
	return highestFirst(likeness)
}

// minLikeness rises with the number of claims, since the nearest of many comes closer by chance.
func minLikeness(claims int) float64 {
	const lowest, highest, perDoubling, fromClaims = 0.13, 0.25, 0.025, 48.0
	return min(max(lowest+perDoubling*math.Log2(float64(claims)/fromClaims), lowest), highest)
}

// centre is the mean of the candidates and the baseline. Repeats count once, or they would be the centre.
func (c Comparison) centre(candidates []Ref, details map[Ref]Details) []float32 {
	const repeatCosine = 0.97
	var distinct []vector.Packed
	for _, ref := range candidates {
		packed := details[ref].Vector
		unit := packed.Unit()
		if unit != nil && !slices.ContainsFunc(distinct, func(other vector.Packed) bool { return other.Cosine(unit) > repeatCosine }) {
			distinct = append(distinct, packed)
		}
	}
	centre, share := vector.Mean(distinct), float32(len(distinct))/float32(len(distinct)+baselineWeight)
	for i, anywhere := range c.baseline.passages() {
		centre[i] = share*centre[i] + (1-share)*anywhere
	}
	return centre
}

func difference(a, b []float32) []float32 {
	result := make([]float32, len(a))
	for i := range a {
		result[i] = a[i] - b[i]
	}
	return result
}

func unitDifference(a, b []float32) []float32 {
	result := difference(a, b)
	length := float32(max(math.Sqrt(dot(result, result)), 1e-6))
	for i := range result {
		result[i] /= length
	}
	return result
}

func highestFirst(scores map[int64]float64) []int64 {
	return slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}
