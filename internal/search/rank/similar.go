package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

const (
	// comparisonDepth is how many claims the vectors name as candidates. Shared words name wordDepth more.
	comparisonDepth, wordDepth = 48, 16
	// wordWeight is what having all words in common adds to the likeness of two vectors. It goes by the
	// square of the share, since one word in common says little. Without a vector, the share alone decides.
	wordWeight, wordsAloneWeight = 0.5, 0.8
	// minBeside is the likeness from which a claim is worth showing beside a close one.
	minBeside = 0.07
)

// ComparedVectors are what claims are compared by. Either may be missing.
type ComparedVectors struct {
	// AsQuery is the claim read as a query, which finds more rivals than a passage does.
	AsQuery vector.Packed
	// ByComparer is from the model's comparer.
	ByComparer vector.Packed
}

// Comparison looks for the claims that are about the same thing as a new one, whether they agree with it or not.
type Comparison struct {
	// Terms are the claim's words and identifiers.
	Terms []analysis.Term
	// The caller sets the claim's own vectors, and the baselines of the models that it has.
	Own                        ComparedVectors
	Baseline, ComparerBaseline *Baseline
}

// NewComparison prepares a claim's text.
func NewComparison(text string) (comparison Comparison) {
	for _, term := range new(analysis.Analyser).Query(text).Terms {
		if term.Weight == 1 && !term.IsOpening {
			comparison.Terms = append(comparison.Terms, term.Term)
		}
	}
	return comparison
}

// sharedWords gives each claim, by position, a share from 0 to 1 of the terms. Rare words count for more.
func (c Comparison) sharedWords(claims *Claims, index Index) []float32 {
	shares, count := make([]float32, claims.size), float64(claims.Count)
	var postings []segment.Posting
	var matches []claimMatch
	for _, term := range c.Terms {
		matches = claims.match(index, termReader{term, &postings}, matches[:0])
		rarity := math.Log(1+count/float64(len(matches))) / math.Log(1+count)
		for _, m := range matches {
			shares[m.position] = min(1, shares[m.position]+float32(rarity/math.Sqrt(float64(len(c.Terms))*float64(m.length))))
		}
	}
	return shares
}

// Candidates are the claims that may be alike, by id, each with the share of words that it has in common.
type Candidates map[int64]float64

// Candidates names the claims whose vectors Similar needs.
func (c Comparison) Candidates(claims Claims, index Index, model string) Candidates {
	shares := c.sharedWords(&claims, index)
	var byWords []scored
	for position, share := range shares {
		if share > 0 {
			byWords = append(byWords, scoredAt(int32(position), share))
		}
	}
	positions := firstOf(byWords, wordDepth)
	if own := c.Own.AsQuery.Unit(); own != nil {
		positions = append(positions, claims.nearestOf(own, model, claims.admitted, comparisonDepth)...)
	}
	candidates := Candidates{}
	for _, position := range positions {
		entry, _ := claims.at(position)
		candidates[entry.Doc] = float64(shares[position])
	}
	return candidates
}

// Alike is a claim that may be about the same thing as another.
type Alike struct {
	ID int64
	// IsClose says that few unrelated claims come so near. One that is not is only worth a look beside one that is.
	IsClose bool
}

// Similar returns those of the candidates that are alike, most alike first. They were chosen from count claims.
func (c Comparison) Similar(words Candidates, vectors map[int64]ComparedVectors, count int) (similar []Alike) {
	likeness := c.spaceOf(vectors).likeness()
	for id, share := range words {
		if _, hasVector := likeness[id]; hasVector {
			likeness[id] += wordWeight * share * share
		} else {
			likeness[id] = wordsAloneWeight * share
		}
	}
	for _, id := range highestFirst(likeness) {
		if likeness[id] >= minBeside {
			similar = append(similar, Alike{id, likeness[id] >= minClose(len(c.Terms), count)})
		}
	}
	return similar
}

// spaceOf prefers the comparer's vectors, which find more rivals, unless a claim was written without it.
func (c Comparison) spaceOf(others map[int64]ComparedVectors) space {
	byComparer := newSpace(c.ComparerBaseline, c.Own, others, func(v ComparedVectors) vector.Packed { return v.ByComparer })
	if len(byComparer.others) == len(others) {
		return byComparer
	}
	return newSpace(c.Baseline, c.Own, others, func(v ComparedVectors) vector.Packed { return v.AsQuery })
}

// minClose rises with a claim's length and with the number of claims, since both bring others near to it by chance.
func minClose(terms, claims int) float64 {
	const lowest, perDoubledLength, perDoubledCount = 0.14, 0.013, 0.023
	doublings := func(count, from, upTo int) float64 {
		return math.Log2(float64(min(max(count, from), upTo)) / float64(from))
	}
	return lowest + perDoubledLength*doublings(terms, 5, 20) + perDoubledCount*doublings(claims, 64, 256)
}

func highestFirst(scores map[int64]float64) []int64 {
	return slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}
