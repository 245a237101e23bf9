package rank

import (
	"cmp"
	"maps"
	"slices"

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

// Hunt is a request at work on one corpus.
type Hunt struct {
	Corpus  *Corpus
	Request Request
	held    segment.Held
	nearest chan []Candidate
}

// Start sets the dense lane going. It needs nothing from storage, so it can run while the caller reads the evidence.
func (c *Corpus) Start(request Request, held segment.Held) Hunt {
	hunt := Hunt{c, request, held, make(chan []Candidate, 1)}
	if !request.SeeksNearest() || c.live == 0 {
		close(hunt.nearest)
		return hunt
	}
	depth := max(minDenseDepth, request.Depth())
	go func() {
		hunt.nearest <- hunt.candidates(c.admit(request, c.nearest(request, depth*sketchesPerCandidate), depth))
	}()
	return hunt
}

// candidates describes the chunks at some positions, and measures those whose vectors are held.
func (h Hunt) candidates(positions []int32) []Candidate {
	candidates := make([]Candidate, len(positions))
	for i, position := range positions {
		entry, info := h.Corpus.at(position)
		candidate := &candidates[i]
		candidate.Doc, candidate.position, candidate.sourceID = entry.Doc, position, entry.SourceID
		candidate.WantsVector = h.Request.Vector != nil && info.Model == h.Request.Model
		if contents := h.held.Of(info); candidate.WantsVector && contents != nil {
			candidate.WantsVector, candidate.Vector = false, contents.Vector(entry.Doc)
			candidate.cosine = candidate.Vector.Cosine(h.Request.Vector)
		}
	}
	return candidates
}

// Shortlist lets each lane name its candidates. Call it once.
func (h Hunt) Shortlist(evidence Evidence) Shortlist {
	request := h.Request
	lane := scoreLexically(h.Corpus, h.held, request.Query, evidence)
	defer lane.release()
	matching := h.Corpus.admit(request, lane.reached(), request.Depth())
	candidates := h.candidates(matching)
	nearest := slices.DeleteFunc(<-h.nearest, func(c Candidate) bool { return slices.Contains(matching, c.position) })
	candidates = append(candidates, nearest...)
	for i := range candidates {
		candidates[i].lexical = lane.scoreAt(candidates[i].position)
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
func (c *Corpus) admit(request Request, pool []scored, depth int) (admitted []int32) {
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
