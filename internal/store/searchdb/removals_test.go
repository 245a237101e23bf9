package searchdb_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestOnlyRemovalsAreRepeated(t *testing.T) {
	t.Parallel()
	part := func(index uint32, text string) chunk.Record {
		record := note("long", text)
		record.ChunkIndex = index
		return record
	}
	a, b, first, second := note("a", "a"), note("b", "b"), part(0, "first"), part(1, "second")
	remove := func(p process, record chunk.Record) {
		_, err := p.service.Remove(p.t.Context(), p.caller, search.Removal{ChunkIDs: []string{record.ID()}})
		p.must(err)
	}
	lose := func(p process, record chunk.Record) {
		dbtest.Exec(p.t, p.db.DB, `DELETE FROM chunks WHERE project = $1 AND chunk_id = $2`, p.caller.Project, record.ID())
	}
	server := start(t, hash)
	storage := searchdb.Store{DB: server.db.DB}
	for name, c := range map[string]struct {
		since func(old process)
		gone  []string
	}{
		"removed":          {func(p process) { remove(p, a) }, []string{"a"}},
		"lost":             {func(p process) { lose(p, a) }, nil},
		"removed-and-lost": {func(p process) { remove(p, a); lose(p, b) }, []string{"a"}},
		"newer-and-lost":   {func(p process) { p.ingest(note("c", "c")); remove(p, note("c", "c")); lose(p, b) }, nil},
		"edited-removed":   {func(p process) { p.ingest(note("a", "new")); remove(p, a) }, []string{"a"}},
		"ingested-again":   {func(p process) { remove(p, a); p.ingest(a) }, nil},
		"cut-short":        {func(p process) { remove(p, second) }, []string{"second"}},
		"moved-up":         {func(p process) { p.ingest(part(0, "second")); remove(p, second) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			old, restored := server.during(t).in(name), server.during(t).in(name+"-restored")
			old.ingest(a, b, first, second)
			backup, err := storage.RestoredHistory(t.Context(), old.caller)
			old.must(err)
			c.since(old)
			replaced, err := storage.ReplacedHistory(t.Context(), old.caller)
			old.must(err)

			restored.ingest(a, b, first, second)
			restored.service = search.New(storage, hash, nil, func() time.Time { return noon.Add(time.Hour) })
			restored.ingest(note("later", "later"))
			history, err := storage.RestoredHistory(t.Context(), restored.caller)
			old.must(err)
			history.Events = backup.Events
			count, err := restored.service.RemoveAgain(t.Context(), restored.caller, history, replaced)
			old.must(err)

			left := dbtest.Value[[]string](t, old.db.DB, `SELECT array_agg(text) FROM chunks WHERE project = $1`, restored.caller.Project)
			gone := slices.DeleteFunc([]string{"a", "b", "first", "second", "later"}, func(text string) bool { return slices.Contains(left, text) })
			if !slices.Equal(gone, c.gone) || count != len(c.gone) {
				t.Errorf("removed %q and counted %d, want %q", gone, count, c.gone)
			}
		})
	}
}
