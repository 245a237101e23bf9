package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/memory/search/segment"
	"github.com/fleetline/fleetline/internal/memory/search/vector"
)

const (
	// minDepth and depthPerHit set how many candidates a lane names.
	minDepth, depthPerHit = 50, 3
	// Sketches only estimate cosines, so the dense lane names at least minDenseDepth chunks,
	// chosen with the better estimate from sketchesPerCandidate times as many.
	minDenseDepth, sketchesPerCandidate = 150, 15
)

// Depth is the number of candidates that a lane should name.
func (r Request) Depth() int { return max(minDepth, depthPerHit*r.Limit) }

// Ref names an ingested chunk by its number, or else a claim by its id.
type Ref struct {
	Doc, Claim int64
}

// Candidate is a chunk that a lane has named.
type Candidate struct {
	Ref
	// WantsVector asks the caller to set Vector, if the chunk has one from the request's model.
	WantsVector bool
	Vector      vector.Packed

	sourceID segment.Key
	lexical  lexicalScore
}

// Shortlist holds the candidates of both lanes.
type Shortlist struct {
	Candidates []Candidate

	request   Request
	fullMatch float64
}

// Shortlist lets each lane name its candidates.
func (c *Corpus) Shortlist(request Request, evidence Evidence) Shortlist {
	lane := scoreLexically(c, request.Query, evidence)
	matching := make([]scored[int32], len(lane.reached))
	for i, position := range lane.reached {
		matching[i] = scored[int32]{position, lane.scoreAt(position).total()}
	}
	positions := c.admit(request, matching, request.Depth())
	if request.SeeksNearest() {
		depth := max(minDenseDepth, request.Depth())
		positions = append(positions, c.admit(request, c.nearest(request, depth*sketchesPerCandidate), depth)...)
	}

	var candidates []Candidate
	for _, position := range distinct(positions) {
		entry, info := c.at(position)
		candidates = append(candidates, Candidate{
			Ref: Ref{Doc: entry.Doc}, WantsVector: request.Vector != nil && info.Model == request.Model,
			sourceID: entry.SourceID, lexical: lane.scoreAt(position),
		})
	}
	for _, claim := range distinct(append(bestClaims(lane, request.Depth()), evidence.Claims.Nearest...)) {
		candidates = append(candidates, Candidate{
			Ref: Ref{Claim: claim}, WantsVector: request.Vector != nil, lexical: lane.claims[claim],
		})
	}
	return Shortlist{candidates, request, float64(lane.fullMatch)}
}

// admit returns the best depth positions of the request's source. It takes only a few from each
// source id, so that one long text cannot fill a shortlist that the cap would then empty.
func (c *Corpus) admit(request Request, pool []scored[int32], depth int) []int32 {
	source, quota := segment.KeyOf(request.Source), depthPerHit*min(request.MaxPerSourceID, depth)
	for width := 2 * depth; ; width *= 8 {
		var admitted []int32
		taken := map[segment.Key]int{}
		for _, item := range best(pool, width) {
			entry, _ := c.at(item.id)
			if request.Source != "" && entry.Source != source || quota > 0 && taken[entry.SourceID] == quota {
				continue
			}
			taken[entry.SourceID]++
			if admitted = append(admitted, item.id); len(admitted) == depth {
				return admitted
			}
		}
		if width >= len(pool) {
			return admitted
		}
	}
}

func bestClaims(lane *lexicalLane, depth int) (claims []int64) {
	pool := make([]scored[int64], 0, len(lane.claims))
	for claim, score := range lane.claims {
		pool = append(pool, scored[int64]{claim, score.total()})
	}
	for _, item := range best(pool, depth) {
		claims = append(claims, item.id)
	}
	return claims
}

type scored[ID cmp.Ordered] struct {
	id    ID
	score float32
}

// byRank puts the higher score first and, of equals, the newer.
func byRank[ID cmp.Ordered](a, b scored[ID]) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(b.id, a.id)
}

// best returns the first count of pool in order of rank, without sorting the rest.
func best[ID cmp.Ordered](pool []scored[ID], count int) []scored[ID] {
	kept := make([]scored[ID], 0, min(2*count, len(pool)))
	threshold := float32(math.Inf(-1))
	for _, item := range pool {
		if item.score < threshold {
			continue
		}
		if kept = append(kept, item); len(kept) == 2*count {
			slices.SortFunc(kept, byRank)
			kept, threshold = kept[:count], kept[count-1].score
		}
	}
	slices.SortFunc(kept, byRank)
	return kept[:min(count, len(kept))]
}

func distinct[ID cmp.Ordered](ids []ID) []ID {
	slices.Sort(ids)
	return slices.Compact(ids)
}
