package rank

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

const (
	// minDepth and depthPerHit set how many candidates a lane names.
	minDepth, depthPerHit = 50, 3
	// Sketches only estimate cosines, so the dense lane names at least minDenseDepth chunks,
	// chosen with the better estimate from sketchesPerCandidate times as many.
	minDenseDepth, sketchesPerCandidate = 128, 10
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

	position int32
	sourceID segment.Key
	lexical  lexicalScore
	cosine   float64
}

// Shortlist holds the candidates of both lanes.
type Shortlist struct {
	Candidates []Candidate

	request   Request
	fullMatch float64
}

// Shortlist lets each lane name its candidates. The two lanes run side by side.
func (c *Corpus) Shortlist(request Request, index Index) Shortlist {
	var nearest []Candidate
	var dense sync.WaitGroup
	if request.SeeksNearest() && c.live > 0 {
		dense.Go(func() {
			depth := max(minDenseDepth, request.Depth())
			nearest = c.candidates(request, index, c.best(request, c.nearest(request, depth*sketchesPerCandidate), depth))
		})
	}
	lane := scoreLexically(c, request.Query, index)
	defer lane.release()
	matching := c.best(request, lane.reached(), request.Depth())
	candidates := c.candidates(request, index, matching)
	dense.Wait()

	candidates = append(candidates, slices.DeleteFunc(nearest, func(c Candidate) bool { return slices.Contains(matching, c.position) })...)
	for i := range candidates {
		candidates[i].lexical = lane.scoreAt(candidates[i].position)
	}
	for _, claim := range distinct(append(bestClaims(lane, request.Depth()), index.Claims.Nearest...)) {
		candidates = append(candidates, Candidate{
			Ref: Ref{Claim: claim}, WantsVector: request.Vector != nil, lexical: lane.claims[claim],
		})
	}
	return Shortlist{candidates, request, float64(lane.fullMatch)}
}

// candidates describes the chunks at some positions. Where a vector is cached, it also takes the cosine.
func (c *Corpus) candidates(request Request, index Index, positions []int32) []Candidate {
	candidates := make([]Candidate, len(positions))
	for i, position := range positions {
		entry, info := c.at(position)
		candidate := &candidates[i]
		candidate.Doc, candidate.position, candidate.sourceID = entry.Doc, position, entry.SourceID
		candidate.WantsVector = request.Vector != nil && info.Model == request.Model
		if contents := index.Cached.Of(info); candidate.WantsVector && contents != nil {
			candidate.WantsVector, candidate.Vector = false, contents.Vector(entry.Doc)
			candidate.cosine = candidate.Vector.Cosine(request.Vector)
		}
	}
	return candidates
}

// best returns the best depth positions of the request's source. It takes only a few from each
// source id, so that one long text cannot fill a shortlist that the cap would then empty.
func (c *Corpus) best(request Request, pool []scored, depth int) (admitted []int32) {
	if request.Source != "" {
		source := segment.KeyOf(request.Source)
		pool = slices.DeleteFunc(pool, func(item scored) bool {
			entry, _ := c.at(item.position())
			return entry.Source != source
		})
	}
	quota := cmp.Or(depthPerHit*min(request.MaxPerSourceID, depth), depth)
	taken := make(map[segment.Key]int, depth)
	for position := range bestFirst(pool) {
		if len(admitted) == depth {
			break
		}
		entry, _ := c.at(position)
		if taken[entry.SourceID]++; taken[entry.SourceID] <= quota {
			admitted = append(admitted, position)
		}
	}
	return admitted
}

func bestClaims(lane *lexicalLane, depth int) (best []int64) {
	claims := slices.Sorted(maps.Keys(lane.claims))
	pool := make([]scored, len(claims))
	for i, claim := range claims {
		pool[i] = scoredAt(int32(i), lane.claims[claim].total())
	}
	for i := range bestFirst(pool) {
		if best = append(best, claims[i]); len(best) == depth {
			break
		}
	}
	return best
}

func distinct(ids []int64) []int64 {
	slices.Sort(ids)
	return slices.Compact(ids)
}
