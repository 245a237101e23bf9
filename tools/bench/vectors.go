package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/model"
)

// passagesPerFile is how much of the embedding an interrupted run can lose.
const passagesPerFile = 5000

// embedded is the real model with the corpus's vectors worked out beforehand.
type embedded struct {
	model.Embedder
	vectors map[string]vector.Packed
}

func (embedded) IsSlow() bool { return false }

func (e embedded) Embed(text string) []float32 {
	if packed, ok := e.vectors[text]; ok {
		return packed.Unit()
	}
	return e.Embedder.Embed(text)
}

// embedCorpus embeds every passage once, on every core. That takes minutes, so it keeps
// the vectors beside the figures for later runs, under a hash of the model and the texts.
func (b *bench) embedCorpus(ctx context.Context) (embedded, error) {
	all, dir := embedded{b.embedder, map[string]vector.Packed{}}, filepath.Join(filepath.Dir(b.out), "bench-vectors")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return all, err
	}
	for passages := range slices.Chunk(b.corpus.passages, passagesPerFile) {
		texts := make([]string, len(passages))
		for i, p := range passages {
			texts[i] = p.Text
		}
		path := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, b.embedder.Identity(), texts))))
		stored, _ := os.ReadFile(path)
		if len(stored) != len(texts)*model.Dimensions {
			progress("Embedding passages: %d of %d done. Later runs reuse them.", len(all.vectors), len(b.corpus.passages))
			embeddings, err := model.EmbedAll(ctx, b.embedder, texts, 0)
			if err != nil {
				return all, err
			}
			stored = make([]byte, len(texts)*model.Dimensions)
			for i, embedding := range embeddings {
				copy(stored[i*model.Dimensions:], vector.Pack(embedding))
			}
			if err := os.WriteFile(path, stored, 0o644); err != nil {
				return all, err
			}
		}
		for i, text := range texts {
			packed := stored[i*model.Dimensions:][:model.Dimensions]
			if all.vectors[text] = packed; len(bytes.Trim(packed, "\x00")) == 0 {
				all.vectors[text] = vector.Packed{}
			}
		}
	}
	return all, nil
}

// loadEmbedded stores passages with their vectors, as a second server on the same database would.
func (s *server) loadEmbedded(ctx context.Context, vectors embedded, project string, passages []passage) error {
	db, err := store.Open(ctx, s.sql.Config().ConnString())
	if err != nil {
		return err
	}
	defer db.Close()
	corpus := search.New(searchdb.Store{DB: db}, vectors, nil, time.Now)
	caller := scope.Caller{Tenant: scope.DefaultTenant, Project: project, Agent: "bench"}
	for batch := range slices.Chunk(passages, importRecords) {
		if _, err := corpus.Import(ctx, caller, bytes.NewReader(ndjson(batch).Content), -1, search.ImportOptions{}); err != nil {
			return err
		}
	}
	return nil
}
