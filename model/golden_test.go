package model

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/model/internal/simd"
)

const tinyDir = "modeltest/tiny"

var (
	realFlag   = flag.Bool("real", false, "download and test the pinned models")
	bundleFlag = flag.String("bundle", tinyDir, "a folder or a name on the hub, to compare and to benchmark")
	goldenFlag = flag.String("golden", "", "what oracle/vectors.py printed for that bundle")
)

// A goldenCase is a text, and what the reference implementation made of it.
type goldenCase struct {
	Name, Phrase string
	Repeat       int
	IsQuery      bool `json:"is_query"`
	Vector       []float32
	Query        string
	QueryRepeat  int `json:"query_repeat"`
	Score        float64
}

func readGolden(t *testing.T, path string) (cases []goldenCase) {
	if err := json.Unmarshal(must(os.ReadFile(path)), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%s has no cases: %v", path, err)
	}
	return cases
}

func goldenOf(t *testing.T, model string) []goldenCase {
	return readGolden(t, filepath.Join("testdata", filepath.Base(model)+".golden.json"))
}

// hasNoKnownToken names the texts to which the BERT reference gives a vector, and Fleetline does not.
func hasNoKnownToken(embedder Embedder, text string) bool {
	e, isEncoder := embedder.(encoder)
	switch {
	case !isEncoder:
		return false
	case text == "long, with unknown tokens":
		return e.MaxTokens <= 500
	default:
		return text == "empty" || text == "blank" || text == "only unknown"
	}
}

func compareVectors(t *testing.T, embedder Embedder, cases []goldenCase, minCosine float64) {
	if paired, ok := embedder.(withComparer); ok {
		embedder = paired.Embedder
	}
	lowest := 1.0
	for _, c := range cases {
		embed := embedder.Embed
		if c.IsQuery {
			embed = embedder.EmbedQuery
		}
		got, length := embed(strings.Repeat(c.Phrase, c.Repeat)), math.Sqrt(dot(c.Vector, c.Vector))
		if length == 0 || hasNoKnownToken(embedder, c.Name) {
			if got != nil {
				t.Errorf("%s: got a vector for a text with no known token", c.Name)
			}
			continue
		}
		cosine := dot(got, c.Vector) / length
		if cosine < minCosine || len(got) != Dimensions || math.Abs(dot(got, got)-1) > 1e-5 {
			t.Errorf("%s: cosine %f, width %d, squared length %f", c.Name, cosine, len(got), dot(got, got))
		}
		lowest = min(lowest, cosine)
	}
	t.Logf("the lowest cosine of %d texts is %.6f", len(cases), lowest)
}

func compareScores(t *testing.T, reranker Reranker, cases []goldenCase, tolerance float64) {
	worst := 0.0
	for _, c := range cases {
		got := must(reranker.Rerank(t.Context(), strings.Repeat(c.Query, c.QueryRepeat), []string{strings.Repeat(c.Phrase, c.Repeat)}))[0]
		difference := math.Abs(float64(got) - c.Score)
		if near := difference <= tolerance; !near {
			t.Errorf("%s, for %q: got %f, want %f", c.Name, c.Query, got, c.Score)
		}
		worst = max(worst, difference)
	}
	t.Logf("the largest difference in %d scores is %.4f", len(cases), worst)
}

func TestStaticModelsMatchTheReference(t *testing.T) {
	for _, name := range []string{"f32", "f16", "i8-mapped"} {
		t.Run(name, func(t *testing.T) {
			compareVectors(t, must(Load(t.Context(), inFolder(t, "testdata/"+name))), goldenOf(t, name), 0.9999)
		})
	}
}

func TestTinyNetworksMatchTheReference(t *testing.T) {
	for _, kernels := range []*simd.Kernels{simd.Best(), simd.Plain} {
		for _, dir := range []string{tinyDir, "testdata/cased-cls", "testdata/unigram-max"} {
			t.Run(kernels.Name+"/"+filepath.Base(dir), func(t *testing.T) {
				embedder := must(Load(t.Context(), inFolder(t, dir))).Embedder.(encoder)
				embedder.network.Kernels = kernels
				compareVectors(t, embedder, goldenOf(t, dir), 0.999)
			})
		}
		t.Run(kernels.Name+"/reranker", func(t *testing.T) {
			reranker := must(NewLibrary(inFolder(t, tinyDir)).Reranker(t.Context())).(crossEncoder)
			reranker.network.Kernels = kernels
			compareScores(t, reranker, goldenOf(t, RerankerFolder), 0.04)
		})
	}
}

// This is the only test that downloads or runs the real models.
func TestThePinnedModelsMatchTheReference(t *testing.T) {
	if !*realFlag {
		t.Skip("`make model-test` runs it")
	}
	loaded, err := Load(t.Context(), chosen(PinnedName))
	if err != nil {
		t.Fatal(err)
	}
	compareVectors(t, loaded.Embedder, goldenOf(t, PinnedName), 0.99)
	reranker, err := loaded.Library.Reranker(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	compareScores(t, reranker, goldenOf(t, RerankerName), 0.3)
}

func TestTheChosenModelMatchesTheReference(t *testing.T) {
	if *goldenFlag == "" {
		t.Skip("`make model-oracle` runs it")
	}
	cases, options := readGolden(t, *goldenFlag), chosen(*bundleFlag)
	if cases[0].Vector != nil {
		compareVectors(t, must(Load(t.Context(), options)).Embedder, cases, 0.99)
		return
	}
	options.RerankerDir = must(Fetch(t.Context(), options)).Dir
	compareScores(t, must(NewLibrary(options).Reranker(t.Context())), cases, 0.3)
}

// chosen returns options that use the user's cache and hub.
func chosen(folderOrName string) Options {
	if exists(folderOrName) {
		return Options{Dir: folderOrName}
	}
	return Options{Name: folderOrName, Hub: hubFromEnvironment(os.Getenv)}
}
