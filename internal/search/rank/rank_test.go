package rank_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/rank/ranktest"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/model"
)

var (
	hash      = model.NewHashEmbedder()
	thesaurus = ranktest.Thesaurus{
		"car": "vehicle", "automobile": "vehicle", "broke": "failure", "malfunction": "failure",
		"report": "account", "weather": "weather",
	}
)

// separate makes each text a source of its own.
func separate(texts ...string) (records []chunk.Record) {
	for _, text := range texts {
		records = append(records, chunk.Record{SourceID: chunk.HashText(text), Text: text})
	}
	return records
}

// together makes the texts the chunks of one source.
func together(sourceID string, texts ...string) (records []chunk.Record) {
	for i, text := range texts {
		records = append(records, chunk.Record{SourceID: sourceID, ChunkIndex: uint32(i), Text: text})
	}
	return records
}

func numbered(format string, count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf(format, i))
	}
	return texts
}

// search returns the texts found, having checked that each hit explains its score.
func search(t *testing.T, records []chunk.Record, embedder model.Embedder, query string, adjust ...func(*rank.Request)) (texts []string) {
	t.Helper()
	index := ranktest.NewIndex(records, embedder)
	request := index.Request(query, "")
	for _, change := range adjust {
		change(&request)
	}
	for _, hit := range index.Search(request) {
		var sum float64
		for _, feature := range hit.Features {
			sum += feature.Contribution
		}
		if !(math.Abs(sum-hit.Score) < 1e-6 && hit.Score > 0 && hit.Score <= 1) {
			t.Errorf("%q: the score %v is not explained by %v", query, hit.Score, hit.Features)
		}
		texts = append(texts, records[hit.Doc-1].Text)
	}
	return texts
}

func TestEachAwkwardTextIsRankedFirstByItsQuery(t *testing.T) {
	wanted := map[string]string{
		"数据库": "生产数据库周五迁移", "v2.14.3": "pin v2.14.3", "v2.3.14": "pin v2.3.14",
		"ERR_CONN_42": "saw ERR_CONN_42", "ERR_CONN_43": "saw ERR_CONN_43", "🦀": "🦀🦀",
		"do NOT drop /var & (don't)": "do not drop /var on the build host", "who is it": "it is who it is",
	}
	var records []chunk.Record
	for _, text := range wanted {
		records = append(records, separate(text)...)
	}
	for _, embedder := range []model.Embedder{hash, thesaurus} {
		for query, text := range wanted {
			if found := search(t, records, embedder, query); slices.Index(found, text) != 0 {
				t.Errorf("%s: %q found %q", embedder.Identity(), query, found)
			}
		}
	}
}

func TestNonsenseFindsNothingAlthoughItHasAVector(t *testing.T) {
	records := separate("the car broke", "weather report", "lorem ipsum")
	for _, embedder := range []model.Embedder{hash, thesaurus} {
		for _, query := range []string{"xqzv wkrp", "the zorblax of flurm", "xqzv wkrp automobile", "?!"} {
			if found := search(t, records, embedder, query); len(found) > 0 {
				t.Errorf("%s: %q found %q", embedder.Identity(), query, found)
			}
		}
	}
}

func TestAParaphraseBeatsChunksThatShareOneCommonWord(t *testing.T) {
	records := separate(append(numbered("weather report %d", 200), "the car broke")...)
	if found := search(t, records, thesaurus, "automobile malfunction report"); found[0] != "the car broke" {
		t.Errorf("found %q", found)
	}
}

func TestAChunkBorrowsFromItsNeighboursAndItsSource(t *testing.T) {
	records := slices.Concat(
		together("talk", "Where do we park the crane?", "Behind the hangar.", "Fine.", "Lunch?", "The budget is tight."),
		together("other", "Nothing new.", "The budget is loose."),
	)
	if found := search(t, records, hash, "park crane"); !slices.Equal(found, []string{records[0].Text, "Behind the hangar.", "Fine."}) {
		t.Errorf("by its neighbours: %q", found)
	}
	found := search(t, records, hash, "crane budget")
	if tight := slices.Index(found, "The budget is tight."); tight < 0 || tight > slices.Index(found, "The budget is loose.") {
		t.Errorf("by its source: %q", found)
	}
}

func TestATextThatOpensWithTheWordComesFirst(t *testing.T) {
	if found := search(t, separate("Merge calls Build", "Build calls Merge"), hash, "merge"); found[0] != "Merge calls Build" {
		t.Errorf("found %q", found)
	}
}

func TestFiltersApplyBeforeTheLimit(t *testing.T) {
	notes := separate(numbered("one long note that mentions a car as number %d", 12)...)
	for i := range notes {
		notes[i].Source = "notes"
	}
	records := append(together("manual", numbered("car car %d", 1000)...), notes...)
	isNote := func(text string) bool { return strings.HasPrefix(text, "one") }
	for _, query := range []string{"car", "automobile"} {
		found := search(t, records, thesaurus, query, func(r *rank.Request) { r.Filter.Source = "notes" })
		if len(found) != 10 || len(slices.DeleteFunc(found, isNote)) != 0 {
			t.Errorf("%q in one source: %q", query, found)
		}
		found = search(t, records, thesaurus, query, func(r *rank.Request) { r.MaxPerSourceID = 3 })
		if len(found) != 10 || len(slices.DeleteFunc(found, isNote)) != 3 {
			t.Errorf("%q with a cap: %q", query, found)
		}
	}
}

func TestTheCapLeavesFullResultsWhenAFewSourcesLead(t *testing.T) {
	records := separate(numbered("one long note that mentions a car as number %d", 5)...)
	for _, sourceID := range numbered("manual %d", 9) {
		records = append(records, together(sourceID, slices.Repeat([]string{"car"}, 12)...)...)
	}
	if found := search(t, records, hash, "car", func(r *rank.Request) { r.MaxPerSourceID = 1 }); len(found) != 10 {
		t.Errorf("found %q", found)
	}
}

// leaning gives every vector a large part in common, as e5 does: unrelated texts have a cosine near 0.8.
type leaning struct{ model.Embedder }

func (l leaning) EmbedQuery(text string) []float32 { return l.Embed(text) }

func (l leaning) Embed(text string) []float32 {
	leaned := hash.Embed("common")
	for i, component := range l.Embedder.Embed(text) {
		leaned[i] += component / 2
	}
	return vector.Pack(leaned).Unit()
}

func TestAModelWhoseCosinesAreAllHighStillFindsNothingUnrelated(t *testing.T) {
	for _, others := range []int{0, 3, 300} {
		records := separate(append(numbered("report %d", others), "car broke")...)
		if found := search(t, records, leaning{thesaurus}, "weather"); len(found) > 0 {
			t.Errorf("beside %d others, an unrelated word found %q", others, found)
		}
		if found := search(t, records, leaning{thesaurus}, "automobile"); !slices.Equal(found, []string{"car broke"}) {
			t.Errorf("beside %d others, a synonym found %q", others, found)
		}
	}
}

func TestSketchesFindWhatAnExactScanDoes(t *testing.T) {
	for _, embedder := range []model.Embedder{hash, leaning{hash}} {
		random := rand.New(rand.NewPCG(3, 4))
		word := rand.NewZipf(random, 1.1, 20, 3000)
		sentence := func(length int) string {
			var words []string
			for range length {
				words = append(words, fmt.Sprintf("%dword", word.Uint64()))
			}
			return strings.Join(words, " ")
		}
		var records []chunk.Record
		var vectors []vector.Packed
		for i := range 5000 {
			records = append(records, chunk.Record{SourceID: fmt.Sprint(i), Text: sentence(8)})
			vectors = append(vectors, vector.Pack(embedder.Embed(records[i].Text)))
		}
		index := ranktest.NewIndex(records, embedder)

		const queries, limit = 10, 10
		agreed := 0
		for range queries {
			request := index.Request(sentence(6), rank.Dense)
			cosines := make([]float64, len(vectors))
			for i, packed := range vectors {
				cosines[i] = packed.Cosine(request.Direction)
			}
			lastOfTheBest := slices.Sorted(slices.Values(cosines))[len(cosines)-limit]
			for _, hit := range index.Search(request) {
				if cosines[hit.Doc-1] >= lastOfTheBest {
					agreed++
				}
			}
		}
		if agreed < queries*limit*95/100 {
			t.Errorf("with %T, %d of %d hits agree", embedder, agreed, queries*limit)
		}
	}
}

func dated(text string, daysAgo int) chunk.Record {
	record := separate(text)[0]
	record.Time = new(ranktest.Now.AddDate(0, 0, -daysAgo))
	return record
}

func TestADateInTheQueryLiftsTheChunksOfThatTime(t *testing.T) {
	records := []chunk.Record{dated("we did a deploy of the gateway", 0), dated("we did a deploy of the planner", 1),
		dated("we did a deploy of the ledger", 8), dated("we did a deploy of the archive", 400), dated("lunch was soup", 8)}
	// These match the words better, and are more than a lane names.
	for _, text := range numbered("yesterday and last week: the deploy 100%d", 200) {
		records = append(records, dated(text, 100))
	}
	for query, want := range map[string]string{
		"deploy today": "gateway", "deploy yesterday": "planner", "what did we deploy last week?": "ledger",
		"deploy in February 2026": "archive", "deploy on 2026-02-24": "archive",
	} {
		if found := search(t, records, hash, query); !strings.HasSuffix(found[0], want) {
			t.Errorf("%q found %q", query, found)
		}
	}
	if found := search(t, records[:5], hash, "what happened last week?"); len(found) != 2 || !slices.Contains(found, "lunch was soup") {
		t.Errorf("a date with no topic found %q", found)
	}
	if found := search(t, records, hash, "zebras last week"); len(found) > 0 {
		t.Errorf("a date made hits of %q", found)
	}
}

func TestAFileIsFoundByItsNameOrPath(t *testing.T) {
	records := slices.Concat(together("docs/ops/rollback.md", "Redeploy the previous tag."),
		together("src/rateLimit.go", "package main"), together("notes/7.md", "Nothing."), together("other/rollback/a.md", "Unrelated."))
	for query, want := range map[string]int{"rollback.md": 0, "docs/ops/rollback.md": 0, "ops": 0, "rate limit": 1, "rateLimit.go": 1} {
		if found := search(t, records, hash, query); slices.Index(found, records[want].Text) != 0 {
			t.Errorf("%q found %q", query, found)
		}
	}
	if found := search(t, records, hash, "7"); len(found) > 0 {
		t.Errorf("a number in a name matched: %q", found)
	}
}

func TestALongIdentifierIsFoundByItsBeginning(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	hashes := []string{"1234567ed0aa11bb22cc33dd44ee55ff66aa77bb", "abc1234f00aa11bb22cc33dd44ee55ff66aa77bb", "deadbeef00aa11bb22cc33dd44ee55ff66aa77bb"}
	for range 20 {
		hashes = append(hashes, chunk.HashText(fmt.Sprint(random.Int()))[:40])
	}
	var records []chunk.Record
	for i, whole := range hashes {
		records = append(records, together(fmt.Sprint(i), "fixed in "+whole+".")...)
	}
	index := ranktest.NewIndex(records, hash)
	for i, whole := range hashes {
		for _, length := range []int{7, 8, 12, 14, 20, 40} {
			if hits := index.Search(index.Request(strings.ToUpper(whole[:length]), "")); len(hits) != 1 || hits[0].Doc != int64(i+1) {
				t.Errorf("%s found %v", whole[:length], hits)
			}
		}
	}
	if found := search(t, together("log", "reverted "+hashes[5][:7]), hash, hashes[5]); len(found) != 1 {
		t.Error("a whole hash did not find its short form")
	}
}

// prefers is a reranker that likes the passages that have some text.
type prefers string

func (p prefers) Rerank(_ context.Context, _ string, passages []string) (logits []float32, _ error) {
	for _, passage := range passages {
		logits = append(logits, float32(30*strings.Count(passage, string(p))-15))
	}
	return logits, nil
}

func TestRerankingReadsEachHitWithTheChunkBeforeIt(t *testing.T) {
	records := append(separate(numbered("crane %d", 25)...), together("talk", "Where is it?", "the crane stands behind the hangar")...)
	index := ranktest.NewIndex(records[10:], hash)
	request := index.Request("crane", "")
	request.Limit = rank.RerankDepth
	hits := index.Search(request)
	if hits[0].Doc == 17 {
		t.Fatal("the wanted hit is first already")
	}
	err := rank.Rerank(t.Context(), prefers("it?\nthe crane"), request, hits, func(ref rank.Ref) string { return records[9+ref.Doc].Text })
	if err != nil || hits[0].Doc != 17 || hits[0].Features["rerank"].Contribution == 0 || hits[0].Score > 1 {
		t.Errorf("got %+v, %v", hits[0], err)
	}
}
