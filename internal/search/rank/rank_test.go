package rank_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/rank/ranktest"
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
		records = append(records, chunk.Record{SourceID: text, Text: text})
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
	request := rank.NewRequest(query, embedder, "")
	request.Limit = 10
	for _, change := range adjust {
		change(&request)
	}
	for _, hit := range ranktest.NewIndex(records, embedder).Search(request) {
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
	notes := separate(numbered("one long note that mentions a car, number %d", 12)...)
	for i := range notes {
		notes[i].Source = "notes"
	}
	records := append(together("manual", numbered("car car %d", 1000)...), notes...)
	isNote := func(text string) bool { return strings.HasPrefix(text, "one") }
	for _, query := range []string{"car", "automobile"} {
		found := search(t, records, thesaurus, query, func(r *rank.Request) { r.Source = "notes" })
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
	records := separate(numbered("one long note that mentions a car, number %d", 5)...)
	for _, sourceID := range numbered("manual %d", 9) {
		records = append(records, together(sourceID, slices.Repeat([]string{"car"}, 12)...)...)
	}
	if found := search(t, records, hash, "car", func(r *rank.Request) { r.MaxPerSourceID = 1 }); len(found) != 10 {
		t.Errorf("found %q", found)
	}
}

func TestSketchesFindWhatAnExactScanDoes(t *testing.T) {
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
	var vectors [][]float32
	for range 5000 {
		records = append(records, separate(sentence(8))...)
		vectors = append(vectors, hash.Embed(records[len(records)-1].Text))
	}
	index := ranktest.NewIndex(records, hash)

	const queries, limit, roundingError = 10, 10, 0.002
	agreed := 0
	for range queries {
		request := rank.NewRequest(sentence(6), hash, rank.Dense)
		request.Limit = limit
		cosines := make([]float32, len(vectors))
		for i, vector := range vectors {
			for j, component := range vector {
				cosines[i] += component * request.Vector[j]
			}
		}
		lastOfTheBest := slices.Sorted(slices.Values(cosines))[len(cosines)-limit]
		for _, hit := range index.Search(request) {
			if cosines[hit.Doc-1] >= lastOfTheBest-roundingError {
				agreed++
			}
		}
	}
	if agreed < queries*limit*95/100 {
		t.Errorf("%d of %d hits agree", agreed, queries*limit)
	}
}
