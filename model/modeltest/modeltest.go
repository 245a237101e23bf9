// Package modeltest gives tests a tiny BERT encoder and cross-encoder, so that none downloads a real one.
//
// Their weights are random. They run the same code as the real models in well under a millisecond,
// but know no meanings: texts are close when they share letters and words.
package modeltest

import (
	"embed"
	"os"
	"path/filepath"
	"testing"
)

//go:embed tiny
var files embed.FS

// Dir returns a new copy of the encoder's folder, for FLEETLINE_MODEL_DIR or Options.Dir.
// The cross-encoder is inside it, where the library looks for one.
func Dir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "tiny")
}
