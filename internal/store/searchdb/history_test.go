package searchdb_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

// sync stores a file with a chunk for each word, as a sync does. With no words, it removes the file.
func (p process) sync(file string, words ...string) {
	p.t.Helper()
	var records []chunk.Record
	var stale []string
	for i := range 4 {
		record := note(file, "")
		if record.ChunkIndex = uint32(i); i < len(words) {
			record.Text = words[i]
			records = append(records, record)
		} else {
			stale = append(stale, record.ID())
		}
	}
	if len(records) > 0 {
		p.ingest(records...)
	}
	_, err := p.service.Remove(p.t.Context(), p.caller, search.Removal{ChunkIDs: stale})
	p.must(err)
}

func (p process) lose(words ...string) {
	dbtest.Exec(p.t, p.db.DB, `DELETE FROM chunks WHERE project = $1 AND text = ANY($2)`, p.caller.Project, words)
}

// expectFiles checks what is stored, as "file:word" in order, and that a search finds just that.
func (p process) expectFiles(want string) {
	p.t.Helper()
	stored := dbtest.Value[string](p.t, p.db.DB, `SELECT coalesce(string_agg(source_id || ':' || text, ' ' ORDER BY source_id, chunk_index), '')
		FROM chunks WHERE project = $1`, p.caller.Project)
	if stored != want {
		p.t.Errorf("the project has %q, want %q", stored, want)
	}
	for _, word := range []string{"apple", "birch", "first", "token", "third", "clean", "cedar"} {
		hits := p.search(search.Query{Text: word}).Hits
		if found := slices.ContainsFunc(hits, func(hit search.Hit) bool { return hit.Snippet == word }); found != strings.Contains(want, word) {
			p.t.Errorf("a search finds %s: %v", word, found)
		}
	}
}

func copyProject(t *testing.T, project string, from, to *store.DB) {
	for _, table := range []string{"outbox", "search_models", "search_locks", "chunks", "search_segments", "search_blocks"} {
		rows := dbtest.Value[string](t, from, `SELECT coalesce(json_agg(t), '[]')::text FROM `+table+` t WHERE project = $1`, project)
		dbtest.Exec(t, to, `INSERT INTO `+table+` SELECT * FROM json_populate_recordset(null::`+table+`, $1::text::json)`, rows)
	}
}

func TestARestoredProjectTakesTheEditsSinceItsBackup(t *testing.T) {
	t.Parallel()
	clock := noon
	ticking := func() process {
		p := start(t, hash)
		p.service = search.New(searchdb.Store{DB: p.db.DB}, hash, nil, func() time.Time { clock = clock.Add(time.Second); return clock })
		return p
	}
	original, today, upgraded := ticking(), ticking(), ticking()
	originalAdmin, todayAdmin, upgradedAdmin, firstRelease := original.db.Admin(t), today.db.Admin(t), upgraded.db.Admin(t), dbtest.New(t).Admin(t)
	dbtest.Exec(t, firstRelease, `ALTER TABLE chunks DROP changed_at CASCADE; ALTER TABLE search_segments DROP of_claims CASCADE`)

	const long = " long:first long:token long:third"
	nothing := func(process) {}
	for name, c := range map[string]struct {
		sinceBackup, sinceRestore func(process)
		want                      string
	}{
		"untouched":      {nothing, nothing, "a:apple b:birch" + long},
		"removed":        {func(p process) { p.sync("a") }, nothing, "b:birch" + long},
		"added":          {func(p process) { p.sync("c", "cedar") }, nothing, "a:apple b:birch c:cedar" + long},
		"edited":         {func(p process) { p.sync("long", "first", "clean", "third") }, nothing, "a:apple b:birch long:first long:clean long:third"},
		"cut-out":        {func(p process) { p.sync("long", "first", "third") }, nothing, "a:apple b:birch long:first long:third"},
		"renamed":        {func(p process) { p.sync("c", "apple"); p.sync("a") }, nothing, "b:birch c:apple" + long},
		"ingested-again": {func(p process) { p.sync("a"); p.sync("a", "apple") }, nothing, "a:apple b:birch" + long},

		"lost":             {func(p process) { p.lose("apple", "token") }, nothing, "a:apple b:birch" + long},
		"removed-and-lost": {func(p process) { p.sync("a"); p.lose("birch") }, nothing, "b:birch" + long},
		"newer-and-lost":   {func(p process) { p.sync("c", "cedar"); p.sync("c"); p.lose("birch") }, nothing, "a:apple b:birch" + long},
		"edited-removed":   {func(p process) { p.sync("a", "clean"); p.sync("a"); p.lose("birch") }, nothing, "b:birch" + long},
		"edited-and-lost": {func(p process) { p.sync("long", "first", "clean", "third"); p.lose("first") }, nothing,
			"a:apple b:birch long:first long:clean long:third"},
		"edit-lost": {func(p process) { p.sync("a", "clean"); p.lose("clean") }, nothing, "b:birch" + long},
		"edit-garbled": {func(p process) {
			p.sync("a", "clean")
			dbtest.Exec(p.t, originalAdmin, `UPDATE chunks SET text = 'clxxn' WHERE project = $1 AND text = 'clean'`, p.caller.Project)
		}, nothing, "b:birch" + long},

		"added-afterwards":   {func(p process) { p.sync("a") }, func(p process) { p.sync("c", "cedar") }, "b:birch c:cedar" + long},
		"edited-afterwards":  {func(p process) { p.sync("long", "first", "clean") }, func(p process) { p.sync("long", "cedar") }, "a:apple b:birch long:cedar"},
		"removed-afterwards": {func(p process) { p.sync("a") }, func(p process) { p.sync("long") }, "b:birch"},
	} {
		t.Run(name, func(t *testing.T) {
			old := original.during(t).in(name)
			old.sync("a", "apple")
			old.sync("b", "birch")
			old.sync("long", "first", "token", "third")
			copyProject(t, name, originalAdmin, todayAdmin)
			copyProject(t, name, originalAdmin, upgradedAdmin)
			c.sinceBackup(old)
			copyProject(t, name, originalAdmin, firstRelease)
			dbtest.Exec(t, firstRelease, `UPDATE outbox SET facts = (facts::jsonb - 'doc_ranges')::text`)

			for replaced, restored := range map[*store.DB]process{old.db.DB: today.during(t).in(name), firstRelease: upgraded.during(t).in(name)} {
				repeat := func() search.Repeated {
					storage := searchdb.Store{DB: restored.db.DB}
					done, err := search.New(storage, nil, nil, time.Now).RepeatEdits(t.Context(), restored.caller, storage, searchdb.Store{DB: replaced})
					restored.must(err)
					return done
				}
				c.sinceRestore(restored)
				repeat()
				restored.expectFiles(c.want)

				restored.sync("c")
				if again := repeat(); again != (search.Repeated{}) {
					t.Errorf("a second run did %+v", again)
				}
			}
		})
	}
}

func TestEventsTellARemovalFromALossOnceTheIndexIsLostToo(t *testing.T) {
	t.Parallel()
	old, restored := start(t, hash), start(t, hash)
	admin := old.db.Admin(t)
	old.ingest(note("a", "apple"), note("b", "birch"), note("c", "token"))
	copyProject(t, old.caller.Project, admin, restored.db.Admin(t))
	old.sync("a")
	old.sync("c", "clean")
	dbtest.Exec(t, admin, `TRUNCATE chunks, search_segments, search_blocks`)

	done, err := restored.service.RepeatEdits(t.Context(), restored.caller, searchdb.Store{DB: restored.db.DB}, searchdb.Store{DB: old.db.DB})
	if err != nil || done != (search.Repeated{Removed: 2}) {
		t.Errorf("got %+v, %v", done, err)
	}
	restored.expectFiles("b:birch")
}

func TestCopiedChunksAreEmbeddedInAProjectThatWasEmptyAtItsBackup(t *testing.T) {
	t.Parallel()
	old, restored := start(t, thesaurus), start(t, thesaurus)
	old.ingest(note("garage", "car"))
	_, err := restored.service.RepeatEdits(t.Context(), restored.caller, searchdb.Store{DB: restored.db.DB}, searchdb.Store{DB: old.db.DB})
	restored.must(err)
	restored.must(restored.service.CatchUp(t.Context(), 1, time.Time{}))
	restored.expect(search.Query{Text: "automobile"}, "garage")
}
