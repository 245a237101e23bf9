package rank

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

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

// candidate is a chunk or a claim that a lane has named.
type candidate struct {
	Ref
	Details
	// incomplete says that its Details have to be read from storage.
	incomplete bool
	previous   int64
	sourceID   segment.Key

	lexical lexicalScore
	// closeness is the cosine with the request's Direction.
	closeness, date, score float64
}

// Details is what Fuse needs of a candidate and the index may not hold.
type Details struct {
	// Vector is empty unless the candidate has one from the request's model.
	Vector vector.Packed
	// Time is read for claims only. A chunk's is in its entry.
	Time time.Time
}

// Shortlist holds the candidates of both lanes.
type Shortlist struct {
	candidates []candidate
	request    Request
	fullMatch  float64
	// texts counts the chunks and claims that the candidates were chosen from.
	texts int
}

// Shortlist lets each lane name its candidates. The two lanes run side by side.
// If the request names a time, each lane also names its best from that time.
func (c *Corpus) Shortlist(request Request, index Index) Shortlist {
	groups := []admitted{c.admit(request.Filter)}
	if len(request.When.Periods) > 0 {
		groups = append(groups, c.narrow(groups[0], func(entry *segment.Entry) bool { return request.When.match(entry.Time()) > 0 }))
	}
	var nearest []int32
	var dense sync.WaitGroup
	if request.SeeksNearest() && c.live > 0 {
		dense.Go(func() {
			depth := max(minDenseDepth, request.Depth())
			for _, group := range groups {
				nearest = append(nearest, c.best(request, c.nearest(request, group, depth*sketchesPerCandidate), nil, depth)...)
			}
		})
	}
	lane := scoreLexically(c, request.Query, index)
	defer lane.release()
	var positions []int32
	reached := lane.reached()
	for _, group := range groups {
		positions = append(positions, c.best(request, reached, group, request.Depth())...)
	}
	if request.When.IsAll {
		positions = append(positions, c.best(request, c.byDate(request.When), groups[1], request.Depth())...)
	}
	dense.Wait()

	positions, claims := distinct(append(positions, nearest...)), distinct(append(bestClaims(lane, request.Depth()), index.Claims.Nearest...))
	candidates := make([]candidate, 0, len(positions)+len(claims))
	for _, position := range positions {
		chunk := c.candidate(request, index, position)
		chunk.lexical = lane.scoreAt(position)
		candidates = append(candidates, chunk)
	}
	for _, claim := range claims {
		candidates = append(candidates, candidate{Ref: Ref{Claim: claim}, incomplete: true, lexical: lane.claims[claim]})
	}
	return Shortlist{candidates, request, float64(lane.fullMatch), c.live + index.Claims.Count}
}

// candidate describes the chunk at a position, with its vector if that is cached.
func (c *Corpus) candidate(request Request, index Index, position int32) candidate {
	entry, info := c.at(position)
	chunk := candidate{Ref: Ref{Doc: entry.Doc}, Details: Details{Time: entry.Time()}, sourceID: entry.SourceID}
	if previous := c.neighbours[position].previous; int(previous) < c.Size() {
		before, _ := c.at(previous)
		chunk.previous = before.Doc
	}
	if request.Vector == nil || info.Model != request.Model || entry.Pending {
		return chunk
	}
	if contents := index.Cached.Of(info); contents != nil {
		chunk.Vector = contents.Vector(entry.Doc)
	} else {
		chunk.incomplete = true
	}
	return chunk
}

// byDate scores every chunk by its time alone.
func (c *Corpus) byDate(when When) (pool []scored) {
	for t, table := range c.tables {
		for i := range table.Entries {
			if match := when.match(table.Entries[i].Time()); match > 0 {
				pool = append(pool, scoredAt(c.starts[t]+int32(i), float32(match)))
			}
		}
	}
	return pool
}

// best returns the depth best positions that are admitted. It takes only a few from each source id,
// so that one long text cannot fill a shortlist that the cap would then empty.
func (c *Corpus) best(request Request, pool []scored, admitted admitted, depth int) (best []int32) {
	if admitted != nil {
		pool = slices.DeleteFunc(slices.Clone(pool), func(item scored) bool { return !admitted[item.position()] })
	}
	quota := cmp.Or(depthPerHit*min(request.MaxPerSourceID, depth), depth)
	taken := make(map[segment.Key]int, depth)
	for position := range bestFirst(pool) {
		if len(best) == depth {
			break
		}
		entry, _ := c.at(position)
		if taken[entry.SourceID]++; taken[entry.SourceID] <= quota {
			best = append(best, position)
		}
	}
	return best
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

func distinct[T cmp.Ordered](ids []T) []T {
	slices.Sort(ids)
	return slices.Compact(ids)
}
