package model

import (
	"math"
	"os"
	"slices"
	"testing"
)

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
		{"unclean", "f32", tokenizerName, `"clean_text":true`, `"clean_text":false`, "keeps control characters"},
		{"negative id", "f32", tokenizerName, `"a":4`, `"a":-4`, "has the id -4"},
		{"id beyond the table", "f32", tokenizerName, `"a":4`, `"a":4000`, "4001 tokens"},
		{"no unknown token", "f32", tokenizerName, `"unk_token":"[UNK]"`, `"unk_token":"?!"`, "not in the vocabulary"},
		{"no table", "f32", weightsName, "embeddings", "embeddingz", "not a Model2Vec model"},
		{"unknown type", "f32", weightsName, "F32", "U32", `unsupported type "U32"`},
		{"wrong shape", "f32", weightsName, ",8]", ",7]", "does not lie at"},
		{"mapping beyond the table", "i8-mapped", weightsName, "[40,8]", "[8,40]", "maps to row"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			dir := copyBundle(t, c.bundle)
			replaceIn(t, dir, c.file, c.old, c.replacement)
			_, err := openStatic(dir, "test")
			wantError(t, err, c.want)
		})
	}
}

func TestEveryTruncatedTableIsRefused(t *testing.T) {
	embedder := must(openStatic("testdata/i8-mapped", "test"))
	table := must(os.ReadFile("testdata/i8-mapped/" + weightsName))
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
