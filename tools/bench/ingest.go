package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetline/fleetline/client"
)

// compareIngest has imports and row-by-row inserts take turns. The ratio has no embedding on either side.
// Each import's vectors are awaited, and timed apart, so that working them out does not slow the inserts.
func (b *bench) compareIngest(ctx context.Context, s *server, project client.Client, vectors embedded, passages []passage) error {
	const rounds = 5
	progress("Ingesting %d passages, and inserting them row by row", len(passages))
	if _, err := s.sql.Exec(ctx, baselineTable); err != nil {
		return err
	}
	var inserting, untilWords, untilVectors time.Duration
	for round := range rounds {
		batch := passages[len(passages)*round/rounds : len(passages)*(round+1)/rounds]
		theirs, err := timed(func() error { return insertRowByRow(ctx, s, vectors, batch) })
		if err != nil {
			return err
		}
		words, err := timed(func() error { return ingest(ctx, project, batch) })
		if err != nil {
			return err
		}
		embedding, err := timed(func() error {
			return cmp.Or(findByWords(ctx, project, batch[len(batch)-1]), awaitVectors(ctx, project))
		})
		if err = cmp.Or(err, s.settle(ctx)); err != nil {
			return err
		}
		inserting, untilWords, untilVectors = inserting+theirs, untilWords+words, untilVectors+words+embedding
	}
	b.add("ingest_per_s", float64(len(passages))/untilWords.Seconds())
	b.add("baseline_ingest_per_s", float64(len(passages))/inserting.Seconds())
	b.add("ingest_speedup", inserting.Seconds()/untilWords.Seconds())
	b.add("ingest_words_s", untilWords.Seconds())
	b.add("ingest_last_vector_s", untilVectors.Seconds())
	return nil
}

func insertRowByRow(ctx context.Context, s *server, vectors embedded, passages []passage) error {
	for _, p := range passages {
		if _, err := s.sql.Exec(ctx, baselineInsert, p.Text, spell(vectors.Embed(p.Text))); err != nil {
			return err
		}
	}
	return nil
}

func findByWords(ctx context.Context, project client.Client, p passage) error {
	hits, err := recall(ctx, project, map[string]any{"query": p.Text, "lane": "lexical"})
	if err == nil && !slices.ContainsFunc(hits, func(h hit) bool { return h.SourceID == p.SourceID }) {
		return errors.New("the last record was not searchable once it was acknowledged")
	}
	return err
}

func awaitVectors(ctx context.Context, project client.Client) error {
	return await(ctx, "the last vector", func() (bool, error) {
		time.Sleep(100 * time.Millisecond)
		status, err := project.Status(ctx)
		return status.Data.PendingVectors == 0, err
	})
}
