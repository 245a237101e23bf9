package search

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/search/segment"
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
	held       segment.Held
	searches   int
	lastSearch time.Time
}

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
	held := segment.Held{}
	var missing []segment.Info
	for _, info := range segments {
		if contents := visited.held.Of(&info); contents != nil {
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
