package segment_test

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

const vocabulary = 300

// postingsOf reads a segment back as each live chunk's term counts.
func postingsOf(s segment.Segment) map[int64]map[analysis.Term]int {
	docs := map[int64]map[analysis.Term]int{}
	for term := range analysis.Term(vocabulary) {
		for _, posting := range s.Blocks[s.Info.BlockOf(term)].AppendPostings(nil, term) {
			if entry := s.Entries[posting.Ordinal]; entry.IsLive() {
				if docs[entry.Doc] == nil {
					docs[entry.Doc] = map[analysis.Term]int{}
				}
				docs[entry.Doc][term] = int(posting.Count)
			}
		}
	}
	return docs
}

func TestPackingRemovingAndMergingKeepEveryPosting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := map[int64]map[analysis.Term]int{}
	var run []segment.Segment
	var doc int64
	vectors := map[int64]vector.Packed{}
	for range 3 {
		var builder segment.Builder
		var doomed []int64
		for range 200 {
			doc++
			counts := map[analysis.Term]int{}
			for range 1 + random.IntN(20) {
				counts[analysis.Term(random.IntN(vocabulary))] = 1 + random.IntN(1000)
			}
			entry := segment.Entry{Doc: doc, Parent: 1, Source: 2, SourceID: 3, Index: random.Uint32(), TimeMicros: random.Int64()}
			if doc%5 != 0 {
				vectors[doc] = vector.Pack([]float32{random.Float32(), random.Float32(), 1})
			}
			builder.Add(entry, analysis.Document{Counts: counts, Length: len(counts)})
			if random.IntN(3) == 0 {
				doomed = append(doomed, doc)
			} else {
				want[doc] = counts
			}
		}
		built := builder.Build("model", vectors)
		before := built.Info
		if built.Remove(doomed); built.Info.Revision == before.Revision || built.Info.Live != 200-len(doomed) {
			t.Fatalf("removing %d chunks turned %+v into %+v", len(doomed), before, built.Info)
		}
		if !reflect.DeepEqual(segment.DecodeTable(built.Info, built.Encode()), built.Table) {
			t.Fatal("a table changed on its way through storage")
		}
		run = append(run, built)
	}

	merged := segment.Merge(run, vectors)
	if !reflect.DeepEqual(postingsOf(merged), want) {
		t.Error("the merged postings differ")
	}
	for i, doc := range slices.Sorted(maps.Keys(want)) {
		if merged.Entries[i].Doc != doc || merged.Entries[i].Pending != (doc%5 == 0) || (merged.Sketches[i] == vector.NoSketch) != (doc%5 == 0) {
			t.Fatalf("entry %d is %+v, want chunk %d with its own sketch", i, merged.Entries[i], doc)
		}
	}
}

func TestSingleImportsLeaveFewSegmentsAndRewriteLittle(t *testing.T) {
	const imports = 20_000
	var segments []segment.Info
	rewritten := 0
	for doc := range int64(imports) {
		segments = append(segments, segment.Info{ID: doc, Entries: 1, Live: 1})
		for _, run := range segment.PlanMerges(segments) {
			merged := segment.Info{ID: run[0].ID}
			for _, info := range run {
				merged.Entries += info.Live
			}
			merged.Live, rewritten = merged.Entries, rewritten+merged.Entries
			start := slices.Index(segments, run[0])
			segments = slices.Replace(segments, start, start+len(run), merged)
		}
	}
	if len(segments) > 20 || rewritten > 20*imports {
		t.Errorf("%d segments are left after rewriting %d entries", len(segments), rewritten)
	}
}

func TestPlanMerges(t *testing.T) {
	for name, c := range map[string]struct {
		segments []segment.Info
		runs     int
	}{
		"two models stay apart":    {[]segment.Info{{Model: "a", Entries: 1, Live: 1}, {Model: "b", Entries: 1, Live: 1}}, 0},
		"full segments stay apart": {[]segment.Info{{Entries: 3000, Live: 3000}, {Entries: 3000, Live: 3000}}, 0},
		"half removed is repacked": {[]segment.Info{{Entries: 100, Live: 50}}, 1},
	} {
		if runs := segment.PlanMerges(c.segments); len(runs) != c.runs {
			t.Errorf("%s: got %v", name, runs)
		}
	}
}
