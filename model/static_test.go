package model

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// `make model-oracle` points these at a real model.
var (
	bundleFlag = flag.String("bundle", "testdata/f32", "a bundle to compare and benchmark")
	goldenFlag = flag.String("golden", "testdata/f32.golden.json", "what oracle/vectors.py printed for that bundle")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dot(a, b []float32) (sum float64) {
	for i := range min(len(a), len(b)) {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func copyBundle(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestVectorsMatchPython(t *testing.T) {
	goldens := map[string]string{
		*bundleFlag:          *goldenFlag,
		"testdata/f16":       "testdata/f16.golden.json",
		"testdata/i8-mapped": "testdata/i8-mapped.golden.json",
	}
	for dir, golden := range goldens {
		var cases []struct {
			Name, Phrase string
			Repeat       int
			Vector       []float32
		}
		if err := json.Unmarshal(must(os.ReadFile(golden)), &cases); err != nil || len(cases) == 0 {
			t.Fatalf("%s has no cases: %v", golden, err)
		}
		embedder, lowest := must(openStatic(dir, "test")), 1.0
		for _, c := range cases {
			got := embedder.Embed(strings.Repeat(c.Phrase, c.Repeat))
			length := math.Sqrt(dot(c.Vector, c.Vector))
			if length == 0 {
				if got != nil {
					t.Errorf("%s, %s: got a vector where Python has none", dir, c.Name)
				}
				continue
			}
			cosine := dot(got, c.Vector) / length
			if cosine < 0.9999 || len(got) != Dimensions || math.Abs(dot(got, got)-1) > 1e-5 {
				t.Errorf("%s, %s: cosine %f, width %d, squared length %f", dir, c.Name, cosine, len(got), dot(got, got))
			}
			lowest = min(lowest, cosine)
		}
		t.Logf("%s: the lowest cosine of %d texts is %.7f", dir, len(cases), lowest)
	}
}

func TestKnowsOnlyWholeTokens(t *testing.T) {
	embedder := must(openStatic("testdata/f32", "test"))
	for word, want := range map[string]bool{"drone": true, "CAFÉ": true, "drones": false, "the drone": false, "🦀": false, "": false} {
		if got := embedder.Knows(word); got != want {
			t.Errorf("Knows(%q) = %t", word, got)
		}
	}
}

func TestUnusableBundlesAreRefused(t *testing.T) {
	cases := []struct{ name, bundle, file, old, replacement, want string }{
		{"other model", "f32", tokenizerName, `"type":"WordPiece"`, `"type":"BPE"`, `its model is "BPE"`},
		{"other pre-tokenizer", "f32", tokenizerName, "BertPreTokenizer", "Metaspace", `"Metaspace"`},
		{"cased", "f32", tokenizerName, `"lowercase":true`, `"lowercase":false`, "keeps case"},
		{"negative id", "f32", tokenizerName, `"a":4`, `"a":-4`, "has the id -4"},
		{"id beyond the table", "f32", tokenizerName, `"a":4`, `"a":4000`, "4001 tokens"},
		{"no unknown token", "f32", tokenizerName, `"unk_token":"[UNK]"`, `"unk_token":"?!"`, "not in the vocabulary"},
		{"no table", "f32", tableName, "embeddings", "embeddingz", "not a Model2Vec model"},
		{"unknown type", "f32", tableName, "F32", "U32", `unsupported type "U32"`},
		{"wrong shape", "f32", tableName, ",8]", ",7]", "does not lie at"},
		{"mapping beyond the table", "i8-mapped", tableName, "[40,8]", "[8,40]", "maps to row"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			dir := copyBundle(t, c.bundle)
			path := filepath.Join(dir, c.file)
			write(t, path, bytes.Replace(must(os.ReadFile(path)), []byte(c.old), []byte(c.replacement), 1))
			_, err := openStatic(dir, "test")
			wantError(t, err, c.want)
		})
	}
}

func TestEveryTruncatedTableIsRefused(t *testing.T) {
	embedder := must(openStatic("testdata/i8-mapped", "test"))
	table := must(os.ReadFile("testdata/i8-mapped/" + tableName))
	for length := range len(table) {
		if embedder.readTable(table[:length]) == nil {
			t.Fatalf("the first %d of %d bytes were accepted", length, len(table))
		}
	}
}

func TestHashEmbedderMatchesWords(t *testing.T) {
	embedder := NewHashEmbedder()
	note := embedder.Embed("The café runs the schema migration on Friday")
	if related := dot(note, embedder.Embed("who migrates the SCHEMA?")); related < 0.3 {
		t.Errorf("shared words give the cosine %f", related)
	}
	if unrelated := dot(note, embedder.Embed("propeller slipstream")); math.Abs(unrelated) > 0.15 {
		t.Errorf("unrelated words give the cosine %f", unrelated)
	}
	if !slices.Equal(embedder.Embed("CAFÉ!"), embedder.Embed("cafe")) {
		t.Error("case, accents or punctuation changed the vector")
	}
	if len(note) != Dimensions || embedder.Embed("🦀🦀 ...") != nil {
		t.Error("words must give a full-width vector, and signs none")
	}
}

func BenchmarkEmbed(b *testing.B) {
	embedder := must(openStatic(*bundleFlag, "test"))
	text := strings.Repeat("Workers hold until the dedicated migrator has applied schema v2.14.3. ", 4)
	for b.Loop() {
		embedder.Embed(text)
	}
}

func BenchmarkLoad(b *testing.B) {
	options := Options{Dir: *bundleFlag, CacheDir: b.TempDir()}
	for b.Loop() {
		must(Load(b.Context(), options)).Embed("hello")
	}
}
