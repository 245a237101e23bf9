package rank

import (
	"cmp"
	"slices"

	"github.com/fleetline/fleetline/internal/memory/search/segment"
	"github.com/fleetline/fleetline/internal/memory/search/vector"
)

const (
	// minDepth and depthPerHit set how many candidates a lane names.
	minDepth, depthPerHit = 50, 3
	// Sketches only estimate cosines, so the dense lane names at least minDenseDepth chunks,
	// chosen with the better estimate from sketchesPerCandidate times as many.
	minDenseDepth, sketchesPerCandidate = 250, 12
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
	defer lane.release()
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
	if request.Source != "" {
		source := segment.KeyOf(request.Source)
		pool = slices.DeleteFunc(pool, func(item scored[int32]) bool {
			entry, _ := c.at(item.id)
			return entry.Source != source
		})
	}
	quota := cmp.Or(depthPerHit*min(request.MaxPerSourceID, depth), depth)
	admitFrom := func(ordered []scored[int32]) (admitted []int32) {
		taken := map[segment.Key]int{}
		for i := 0; i < len(ordered) && len(admitted) < depth; i++ {
			entry, _ := c.at(ordered[i].id)
			if taken[entry.SourceID]++; taken[entry.SourceID] <= quota {
				admitted = append(admitted, ordered[i].id)
			}
		}
		return admitted
	}
	// The best few nearly always do, and sorting the whole pool costs more than the rest of a search.
	if admitted := admitFrom(best(pool, 2*depth)); len(admitted) >= depthPerHit*request.Limit {
		return admitted
	}
	slices.SortFunc(pool, byRank)
	return admitFrom(pool)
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
	kept := make([]scored[ID], 0, count+1)
	for _, item := range pool {
		if len(kept) == count && item.score < kept[count-1].score {
			continue
		}
		at, _ := slices.BinarySearchFunc(kept, item, byRank)
		kept = slices.Insert(kept, at, item)
		kept = kept[:min(count, len(kept))]
	}
	return kept
}

func distinct[ID cmp.Ordered](ids []ID) []ID {
	slices.Sort(ids)
	return slices.Compact(ids)
}
