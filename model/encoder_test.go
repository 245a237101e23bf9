package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fleetline/fleetline/model/modeltest"
)

func TestUnsupportedEncodersAreRefusedByName(t *testing.T) {
	cases := []struct{ file, old, replacement, want string }{
		{configName, `"bert"`, `"mpnet"`, `the architecture "mpnet"`},
		{configName, `"gelu"`, `"relu"`, `the activation "relu"`},
		{configName, `{`, `{"position_embedding_type": "alibi",`, `the position embedding "alibi"`},
		{configName, `"is_decoder": false`, `"is_decoder": true`, "decoder"},
		{configName, `"hidden_size": 64`, `"hidden_size": 768`, "768 wide"},
		{configName, `"hidden_size": 64`, `"hidden_size": 48`, "multiples of 32"},
		{configName, `"hidden_size": 64`, `"hidden_size": 96`, "has the shape"},
		{configName, `"num_attention_heads": 2`, `"num_attention_heads": 8`, "8 heads"},
		{configName, `"num_attention_heads": 2`, `"num_attention_heads": 0`, "out of range"},
		{configName, `"num_hidden_layers": 2`, `"num_hidden_layers": 3`, `no tensor is named "encoder.layer.2.`},
		{configName, `{`, `<html>`, configName},
		{poolingName, `"mean"`, `"lasttoken"`, `the pooling "lasttoken"`},
		{poolingName, `"include_prompt": true`, `"include_prompt": false`, "leaves out the prompt"},
		{modulesName, `pooling.Pooling`, `dense.Dense`, "dense.Dense"},
		{tokenizerConfigName, `"model_max_length": 100`, `"model_max_length": 2`, "no room"},
		{tokenizerName, `"a": 4`, `"a": 4000`, "more tokens than the model"},
	}
	for _, c := range cases {
		t.Run(c.want, func(t *testing.T) {
			dir := modeltest.Dir(t)
			replaceIn(t, dir, c.file, c.old, c.replacement)
			_, err := Load(t.Context(), inFolder(t, dir))
			wantError(t, err, c.want)
		})
	}
}

func TestWeightsThatAreNotNumbersAreRefused(t *testing.T) {
	dir := modeltest.Dir(t)
	weights := must(os.ReadFile(filepath.Join(dir, RerankerFolder, weightsName)))
	copy(weights[len(weights)/2:], bytes.Repeat([]byte{0xFF}, 8))
	write(t, filepath.Join(dir, RerankerFolder, weightsName), weights)
	_, err := NewLibrary(inFolder(t, dir)).Reranker(t.Context())
	wantError(t, err, "not finite")
}

func TestEncodersAndRerankersAreNotMixedUp(t *testing.T) {
	options := inFolder(t, filepath.Join(tinyDir, RerankerFolder))
	_, err := Load(t.Context(), options)
	wantError(t, err, "can rerank but not embed")
	for _, options.RerankerDir = range []string{tinyDir, "testdata/f32"} {
		_, err = NewLibrary(options).Reranker(t.Context())
		wantError(t, err, "no cross-encoder")
	}
}

func TestSettingsArePartOfTheIdentity(t *testing.T) {
	dir := modeltest.Dir(t)
	options := inFolder(t, dir)
	before := must(Load(t.Context(), options))
	write(t, filepath.Join(dir, promptsName), []byte("\uFEFF"+`{"prompts": {"query": "hello: ", "passage": "route: "}}`))
	after := must(Load(t.Context(), options))
	if before.Identity() == after.Identity() || slices.Equal(before.Embed("drone"), after.Embed("drone")) {
		t.Error("a new prompt for passages must change their vectors and the identity")
	}
	if !slices.Equal(before.EmbedQuery("drone"), after.EmbedQuery("drone")) {
		t.Error("the prompt for queries is the same, but their vectors changed")
	}

	// Published Model2Vec bundles have such files too. They never counted in the digest.
	static := copyBundle(t, "f32")
	write(t, filepath.Join(static, modulesName), []byte("[]"))
	if must(Digest(static)) != must(Digest("testdata/f32")) {
		t.Error("a static model's digest changed")
	}
}

func TestAVectorDependsOnItsOwnTextAlone(t *testing.T) {
	var texts []string
	for length := 120; length > 0; length -= 7 {
		texts = append(texts, strings.Repeat("a ", length), fmt.Sprint(length))
	}
	options := inFolder(t, tinyDir)
	batch := must(EmbedAll(t.Context(), must(Load(t.Context(), options)), texts, 4))
	for i, text := range texts {
		if !slices.Equal(batch[i], must(Load(t.Context(), options)).Embed(text)) {
			t.Errorf("text %d has another vector in a batch than in a new process", i)
		}
	}
}

func TestABatchKeepsToItsCoresAndStops(t *testing.T) {
	const cores = 3
	ctx, cancel := context.WithCancel(t.Context())
	var begun atomic.Int32
	_, err := mapParallel(ctx, make([]string, 100), cores, func(string) int {
		if begun.Add(1) == cores {
			cancel()
		}
		<-ctx.Done()
		return 0
	})
	if !errors.Is(err, context.Canceled) || begun.Load() != cores {
		t.Errorf("got %v after beginning %d texts", err, begun.Load())
	}
}

func TestThePreparedFileIsMadeOnceAndMendedWhenDamaged(t *testing.T) {
	options := inFolder(t, tinyDir)
	vectors := make([][]float32, 4)
	var starts sync.WaitGroup
	for i := range vectors {
		starts.Go(func() { vectors[i] = must(Load(t.Context(), options)).Embed("hello") })
	}
	starts.Wait()
	path := filepath.Join(options.CacheDir, "prepared", must(Digest(tinyDir))+preparedSuffix)
	first, sound := must(os.Stat(path)), must(os.ReadFile(path))
	vectors = append(vectors, must(Load(t.Context(), options)).Embed("hello"))
	if !os.SameFile(first, must(os.Stat(path))) {
		t.Error("a sound file was made again")
	}

	flipped := slices.Clone(sound)
	flipped[len(flipped)-2000] ^= 0x40
	for _, damaged := range [][]byte{flipped, sound[:len(sound)/2], sound[:5], nil} {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		write(t, path, damaged)
		vectors = append(vectors, must(Load(t.Context(), options)).Embed("hello"))
		if !bytes.Equal(must(os.ReadFile(path)), sound) {
			t.Errorf("a damaged file of %d bytes was kept", len(damaged))
		}
	}

	options.CacheDir = os.DevNull
	for i, vector := range append(vectors, must(Load(t.Context(), options)).Embed("hello")) {
		if vector == nil || !slices.Equal(vector, vectors[0]) {
			t.Errorf("start %d gave another vector", i)
		}
	}
}

func TestAnExportedModelIsTheSameModel(t *testing.T) {
	for _, source := range []string{tinyDir, "testdata/f32"} {
		dir := t.TempDir()
		if err := Export(source, dir); err != nil {
			t.Fatal(err)
		}
		original := must(Load(t.Context(), inFolder(t, source)))
		exported := must(Load(t.Context(), Options{Dir: dir, SHA256: must(Digest(source)), CacheDir: os.DevNull}))
		if exported.Identity() != original.Identity() || !slices.Equal(exported.EmbedQuery("hello"), original.EmbedQuery("hello")) {
			t.Errorf("%s changed in export", source)
		}
		if isExported(dir) {
			replaceIn(t, dir, exportedName, `"mean"`, `"MEAN"`)
			_, err := Load(t.Context(), inFolder(t, dir))
			wantError(t, err, "damaged")
		}
	}
}

// Run with -bundle intfloat/e5-small-v2 -cpuprofile to see where the time goes.
func BenchmarkEncode(b *testing.B) {
	embedder := must(Load(b.Context(), chosen(*bundleFlag)))
	for _, words := range []int{8, 96, 508} {
		text := strings.Repeat("the drone hold route ", words/4)
		b.Run(fmt.Sprint(words, "words"), func(b *testing.B) {
			for b.Loop() {
				embedder.Embed(text)
			}
		})
	}
}
