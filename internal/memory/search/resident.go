package search

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/memory/search/rank"
	"github.com/fleetline/fleetline/internal/memory/search/segment"
	"github.com/fleetline/fleetline/internal/memory/search/vector"
)

const (
	// maxResidentBytes holds about 65,000 paragraphs. The segments that do not fit are read piecemeal.
	maxResidentBytes = 48 << 20
	// searchesBeforeLoading spares a process that serves a search or two, as a function may, the cost of loading.
	searchesBeforeLoading = 3
	// largeImportBytes is the size from which an import and the residents would not fit in memory together.
	largeImportBytes = 24 << 20
	// idleAfter is how long a project keeps its place without being searched.
	idleAfter = 5 * time.Minute
)

// residents keeps in memory the postings and vectors of the projects that are searched often,
// because reading them a row at a time is most of a search's cost in the database.
type residents struct {
	mu       sync.Mutex
	projects map[projectKey]*residence
	// largeImports counts the imports that need the memory more.
	largeImports int
	// loading admits one load at a time. Other searches do not wait for it.
	loading sync.Mutex
}

type residence struct {
	held       heldSegments
	searches   int
	lastSearch time.Time
}

// heldSegments holds contents by segment id. Searches share it, so it is replaced and never changed.
type heldSegments map[int64]*segment.Contents

// visit notes a search, and returns what is held of its project.
func (r *residents) visit(key projectKey, now time.Time) residence {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.projects[key] == nil {
		r.projects[key] = new(residence)
	}
	project := r.projects[key]
	project.searches, project.lastSearch = project.searches+1, now
	return *project
}

// refresh drops what the project no longer has, and loads one more of its segments if there is room.
// Taking one at a time spreads the cost over several searches.
func (r *residents) refresh(ctx context.Context, reader Reader, key projectKey, visited residence, segments []segment.Info) error {
	held := heldSegments{}
	var missing []segment.Info
	for _, info := range segments {
		if contents := visited.held.of(info); contents != nil {
			held[info.ID] = contents
		} else {
			missing = append(missing, info)
		}
	}
	if len(missing) > 0 && visited.searches > searchesBeforeLoading && r.makeRoom(visited.lastSearch) && r.loading.TryLock() {
		defer r.loading.Unlock()
		contents, err := reader.Contents(ctx, missing[0])
		if err != nil {
			return err
		}
		held[missing[0].ID] = contents
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if project := r.projects[key]; project != nil && r.largeImports == 0 && !maps.Equal(held, visited.held) {
		project.held = held
	}
	return nil
}

// makeRoom drops idle projects, and reports whether there is then room. Busy ones stay,
// since two projects that took each other's place would both be slower than if neither had one.
func (r *residents) makeRoom(now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.projects, func(_ projectKey, project *residence) bool { return now.Sub(project.lastSearch) > idleAfter })
	bytes := 0
	for _, project := range r.projects {
		for _, contents := range project.held {
			bytes += contents.Bytes()
		}
	}
	return bytes < maxResidentBytes && r.largeImports == 0
}

// giveWay drops everything, and loads nothing until it is told to resume.
func (r *residents) giveWay() (resume func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.projects)
	r.largeImports++
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.largeImports--
	}
}

// of returns a segment's contents, or nil if they are not held or it has since moved to another model.
func (h heldSegments) of(info segment.Info) *segment.Contents {
	if contents := h[info.ID]; contents != nil && contents.Model == info.Model {
		return contents
	}
	return nil
}

// residentReader answers from memory what it can. The database still says which segments exist.
type residentReader struct {
	Reader
	held     heldSegments
	segments []segment.Info
}

func (r *residentReader) Survey(ctx context.Context, lookup Lookup) (Survey, error) {
	lookup.HeldSegments = slices.Collect(maps.Keys(r.held))
	survey, err := r.Reader.Survey(ctx, lookup)
	r.segments, survey.Evidence.AllBlocks = survey.Segments, map[int64][]segment.Block{}
	for id, contents := range r.held {
		survey.Evidence.AllBlocks[id] = contents.Blocks
	}
	return survey, err
}

func (r *residentReader) Vectors(ctx context.Context, refs []rank.Ref, model string) (map[rank.Ref]vector.Packed, error) {
	vectors := make(map[rank.Ref]vector.Packed, len(refs))
	var unheld []rank.Ref
	for _, ref := range refs {
		at := slices.IndexFunc(r.segments, func(info segment.Info) bool { return info.FirstDoc <= ref.Doc && ref.Doc <= info.LastDoc })
		if at >= 0 && r.held.of(r.segments[at]) != nil {
			vectors[ref] = r.held[r.segments[at].ID].Vector(ref.Doc)
		} else {
			unheld = append(unheld, ref)
		}
	}
	read, err := r.Reader.Vectors(ctx, unheld, model)
	maps.Copy(vectors, read)
	return vectors, err
}
