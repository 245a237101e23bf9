package search

import (
	"context"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/model"
)

// blankContents gives each segment contents of its stated size.
type blankContents struct{ Reader }

func (blankContents) Contents(_ context.Context, of segment.Info) (*segment.Contents, error) {
	return segment.NewContents(of, nil), nil
}

func TestResidentsKeepToTheirBudgetAndOnlyIdleProjectsGiveWay(t *testing.T) {
	r := residents{projects: map[projectKey]*residence{}}
	var segments []segment.Info
	for id := range int64(6) {
		segments = append(segments, segment.Info{ID: id, Live: maxResidentBytes / 4 / model.Dimensions})
	}
	expectHeld := func(project string, searches int, at time.Time, want int) {
		t.Helper()
		key := projectKey{project: project}
		for range searches {
			if err := r.refresh(t.Context(), blankContents{}, key, r.visit(key, at), segments); err != nil {
				t.Fatal(err)
			}
		}
		if got := len(r.projects[key].held); got != want {
			t.Errorf("%s holds %d segments, want %d", project, got, want)
		}
	}

	now := time.Now()
	expectHeld("first", searchesBeforeLoading, now, 0)
	expectHeld("first", 1, now, 1)
	expectHeld("first", 10, now, 4)
	expectHeld("second", 10, now, 0)
	expectHeld("second", 10, now.Add(2*idleAfter), 4)
	resume := r.giveWay()
	expectHeld("second", 10, now.Add(2*idleAfter), 0)
	resume()
	expectHeld("second", 10, now.Add(2*idleAfter), 4)
	segments = segments[3:4]
	expectHeld("second", 1, now.Add(2*idleAfter), 1)
}
