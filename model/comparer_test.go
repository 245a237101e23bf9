package model

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAModelComesWithItsComparer(t *testing.T) {
	paired := testPins()
	paired[0].comparer = paired[1].name
	comparerOf := func(options Options) (string, error) {
		options.pins = paired
		loaded, err := Load(t.Context(), options)
		if comparer := ComparerOf(loaded.Embedder); comparer != nil {
			return comparer.Identity(), err
		}
		return loaded.Notice, err
	}
	exportedWith := func(comparerDir string) string {
		dir := t.TempDir()
		if err := (Set{EmbedderDir: "testdata/f32", ComparerDir: comparerDir}).Export(dir); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	hub := hubAt(t, serveFixture)
	for name, c := range map[string]struct {
		options Options
		want    string
	}{
		"downloaded":           {Options{Hub: hub}, "test/f16@"},
		"exported":             {Options{Dir: exportedWith("testdata/f16")}, "test/f16@"},
		"missing from the hub": {Options{Hub: hubAt(t, except("f16", status(404)))}, "will miss more similar claims"},
		"a folder without it":  {Options{Hub: hub, Dir: exportedWith("")}, "will miss more similar claims"},
	} {
		c.options.CacheDir = t.TempDir()
		if got, err := comparerOf(c.options); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
	if got, err := comparerOf(Options{Hub: hub, Name: "test/f16", CacheDir: t.TempDir()}); got != "" || err != nil {
		t.Errorf("a model that needs no comparer gave %q, %v", got, err)
	}
	wrong := exportedWith("testdata/f32")
	if _, err := comparerOf(Options{Dir: wrong, CacheDir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), filepath.Join(wrong, ComparerFolder)) {
		t.Errorf("another model in the comparer's folder gave %v", err)
	}
}
