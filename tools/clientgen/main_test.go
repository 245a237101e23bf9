package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheGeneratedClientIsUpToDate(t *testing.T) {
	files, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join("../../client", name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("client/%s is out of date: run `make generate`", name)
		}
	}
}
