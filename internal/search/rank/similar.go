package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/search/analysis"
)

const (
	// ComparisonDepth is how many claims the vectors name as candidates. Shared words name wordDepth more.
	ComparisonDepth, wordDepth = 48, 16
	// rereadDepth is how many of the candidates are embedded again, as the new claim was.
	rereadDepth = 12
	// baselineWeight is how many claims the model's baseline counts for in the centre of a neighbourhood.
	baselineWeight = 6
	// wordWeight is what having all words in common adds to the likeness of two vectors. It goes by the
	// square of the share, since one word in common says little. Without a vector, the share alone decides.
	wordWeight, wordsAloneWeight = 0.5, 0.6
	// damping limits how far one neighbour weakens its own direction. At 0 it would remove it.
	damping = 0.5
)

// Comparison looks for the claims that are about the same thing as a new one, whether they agree with it or not.
//
// The claims of one project share so much that their cosines hardly differ. So what the new claim's
// neighbours have in common is taken out of every vector, which leaves what is particular to each.
type Comparison struct {
	// Terms are the claim's words and identifiers.
	Terms []analysis.Term
	// Vector is nil without a model. It reads the claim as a query, which finds more rivals than its stored vector does.
	Vector []float32

	baseline *Baseline
}

// NewComparison prepares a claim's text. Without a model, asQuery and baseline are nil.
func NewComparison(text string, asQuery []float32, baseline *Baseline) Comparison {
	comparison := Comparison{Vector: asQuery, baseline: baseline}
	for _, term := range new(analysis.Analyser).Query(text).Terms {
		if term.Weight == 1 && !term.IsOpening {
			comparison.Terms = append(comparison.Terms, term.Term)
		}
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
//
// A stored vector reads its claim as a passage, and lacks its key. Two claims compare better when both are read
// as queries, so reread gives such vectors for the candidates that the stored ones put first.
func (c Comparison) Similar(claims Claims, candidates []Ref, details map[Ref]Details, reread func([]int64) ([][]float32, error)) ([]int64, error) {
	words, likeness := c.sharedWords(claims), map[int64]float64{}
	var ids []int64
	var stored [][]float32
	for _, ref := range candidates {
		likeness[ref.Claim] = wordsAloneWeight * words[ref.Claim]
		ids, stored = append(ids, ref.Claim), append(stored, details[ref].Vector.Unit())
	}
	compare := func(ids []int64, vectors [][]float32, anyText []float32) {
		for claim, cosine := range c.cosines(ids, vectors, anyText) {
			likeness[claim] = cosine + wordWeight*words[claim]*words[claim]
		}
	}
	if c.Vector != nil && len(ids) > 0 {
		compare(ids, stored, c.baseline.passages())
		best := highestFirst(likeness)[:min(len(ids), rereadDepth)]
		asQueries, err := reread(best)
		if err != nil {
			return nil, err
		}
		compare(best, asQueries, c.baseline.passagesAsQueries())
	}
	maps.DeleteFunc(likeness, func(_ int64, score float64) bool { return score < minLikeness(claims.Count) })
	return highestFirst(likeness), nil
}

// minLikeness rises with the number of claims, since the nearest of many comes closer by chance.
func minLikeness(claims int) float64 {
	const lowest, highest, perDoubling, fromClaims = 0.10, 0.14, 0.02, 32.0
	return min(max(lowest+perDoubling*math.Log2(float64(claims)/fromClaims), lowest), highest)
}

// cosines compares the claim with each other that has a vector, by what is particular to the two.
// anyText is the baseline's mean, read in the same way as those vectors.
func (c Comparison) cosines(ids []int64, vectors [][]float32, anyText []float32) map[int64]float64 {
	const repeatCosine = 0.97
	// Repeats count once among the neighbours, or what they say would pass for common ground.
	var neighbours [][]float32
	own, others := slices.Clone(c.Vector), map[int64][]float32{}
	for i, id := range ids {
		if vectors[i] == nil {
			continue
		}
		unit := slices.Clone(vectors[i])
		others[id] = unit
		if !slices.ContainsFunc(neighbours, func(other []float32) bool { return dot(unit, other) > repeatCosine }) {
			neighbours = append(neighbours, unit)
		}
	}
	all := append(slices.Collect(maps.Values(others)), own)

	// Neither the centre nor reading like a query says what a claim is about.
	style := difference(c.baseline.passagesAsQueries(), anyText)
	weaken(append(all, style), centre(anyText, neighbours), 0)
	weaken(all, style, 0)
	normalize(all)
	// This whitens the vectors: a direction counts for less, the more neighbours have it.
	// A short, vague claim is near to everything, and would otherwise be shown for everything.
	for _, neighbour := range neighbours {
		weaken(all, slices.Clone(neighbour), math.Sqrt(damping/(damping+dot(neighbour, neighbour))))
	}
	normalize(all)

	cosines := make(map[int64]float64, len(others))
	for claim, other := range others {
		cosines[claim] = dot(own, other)
	}
	return cosines
}

// centre points to the mean of the neighbours and the baseline.
func centre(anyText []float32, neighbours [][]float32) []float32 {
	centre := slices.Clone(anyText)
	for _, neighbour := range neighbours {
		for i := range centre {
			centre[i] += neighbour[i] / baselineWeight
		}
	}
	return centre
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

func normalize(vectors [][]float32) {
	for _, v := range vectors {
		length := float32(max(math.Sqrt(dot(v, v)), 1e-6))
		for i := range v {
			v[i] /= length
		}
	}
}

func difference(a, b []float32) []float32 {
	result := make([]float32, len(a))
	for i := range a {
		result[i] = a[i] - b[i]
	}
	return result
}

func highestFirst(scores map[int64]float64) []int64 {
	return slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}
