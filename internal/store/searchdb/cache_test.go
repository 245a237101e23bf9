package searchdb_test

import (
	"reflect"
	"testing"

	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

// warmUp searches often enough for the process to load all of a small project's segments.
func (p process) warmUp() {
	for range 10 {
		p.search(search.Query{Text: "car"})
	}
}

func TestAWarmServerAnswersAsANewOneDoes(t *testing.T) {
	warm := start(t, thesaurus)
	writer := warm.another(thesaurus)
	compare := func(after string) {
		t.Helper()
		for _, text := range []string{"red car 7", "automobile", "van"} {
			query := search.Query{Text: text, Limit: 30}
			got, want := warm.search(query).Hits, warm.another(thesaurus).search(query).Hits
			if len(want) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("after %s, %q found\n%+v\nand not\n%+v", after, text, got, want)
			}
		}
	}

	writer.ingest(append(notes("red car %d", 60), note("lone", "van"))...)
	warm.warmUp()
	compare("loading")
	writer.ingest(notes("car van %d", 5)...)
	compare("a second segment")
	warm.warmUp()
	_, err := writer.service.Remove(t.Context(), writer.caller, search.Removal{ChunkIDs: []string{note("red car 7", "").ID()}})
	writer.must(err)
	compare("a removal")
	writer.ingest(notes("van %d", 60)...)
	compare("a merge")
}

func TestAWarmServerReadsNoPostingsOrVectors(t *testing.T) {
	p := start(t, thesaurus)
	p.ingest(note("a", "car"))
	p.warmUp()
	dbtest.Exec(t, p.db.DB, `DELETE FROM search_blocks`)
	dbtest.Exec(t, p.db.DB, `UPDATE chunks SET packed_vector = NULL`)
	for _, lane := range []rank.Lane{rank.Lexical, rank.Dense} {
		p.expect(search.Query{Text: "car", Lane: lane}, "a")
		p.another(thesaurus).expect(search.Query{Text: "car", Lane: lane})
	}
}

func TestCachedVectorsFromAnotherModelAreNotUsed(t *testing.T) {
	old := start(t, hash)
	old.ingest(note("a", "car"), note("b", "car"), note("c", "car"))
	old.ingest(note("d", "car"))
	current := old.another(thesaurus)
	current.warmUp()
	if step := current.reembed(); step.Pending == 0 {
		t.Fatal("the move should have a segment left")
	}
	current.warmUp()
	current.reembed()
	current.expect(search.Query{Text: "automobile"}, "a", "b", "c", "d")
}
