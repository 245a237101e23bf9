package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/client"
)

const (
	importRecords = 10_000
	hitsWanted    = 10
)

// The baseline is what most projects write: one table, two indexes, one query.
const (
	baselineTable = `
		CREATE TABLE baseline (id bigserial PRIMARY KEY, text text NOT NULL, embedding vector(512),
			words tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED);
		CREATE INDEX ON baseline USING gin (words);` + baselineVectorIndex
	baselineVectorIndex = `CREATE INDEX baseline_vectors ON baseline USING hnsw (embedding vector_cosine_ops);`
	baselineInsert      = `INSERT INTO baseline (text, embedding) VALUES ($1, $2::vector)`
	baselineSearch      = `
		WITH lexical AS (
			SELECT id, row_number() OVER () AS rank FROM (
				SELECT id FROM baseline, CAST(replace(plainto_tsquery('english', $1)::text, ' & ', ' | ') AS tsquery) AS query
				WHERE words @@ query ORDER BY ts_rank(words, query) DESC LIMIT 40
			) best
		), dense AS (
			SELECT id, row_number() OVER () AS rank FROM (SELECT id FROM baseline ORDER BY embedding <=> $2::vector LIMIT 40) nearest
		)
		SELECT text FROM (
			SELECT id, sum(1.0 / (60 + rank)) AS score FROM (TABLE lexical UNION ALL TABLE dense) lanes GROUP BY id ORDER BY score DESC LIMIT 10
		) fused JOIN baseline USING (id) ORDER BY score DESC`
)

type hit struct {
	SourceID   string `json:"source_id"`
	ChunkIndex int    `json:"chunk_index"`
}

func recall(ctx context.Context, project client.Client, request map[string]any) ([]hit, error) {
	request["action"], request["limit"] = "search", hitsWanted
	reply, err := client.Post[struct {
		Data struct {
			Hits []hit `json:"hits"`
		} `json:"data"`
	}](ctx, project, "/v1/recall", request)
	return reply.Data.Hits, err
}

func ingest(ctx context.Context, project client.Client, passages []passage) error {
	for batch := range slices.Chunk(passages, importRecords) {
		if _, err := project.Send(ctx, http.MethodPost, "/v1/ingest", ndjson(batch)); err != nil {
			return err
		}
	}
	return nil
}

// vectorOf returns a text's embedding as pgvector spells it, or nil if it has none.
func (b *bench) vectorOf(text string) *string {
	vector := b.embedder.Embed(text)
	if vector == nil {
		return nil
	}
	spelled := []byte{'['}
	for _, component := range vector {
		spelled = append(strconv.AppendFloat(spelled, float64(component), 'g', -1, 32), ',')
	}
	spelled[len(spelled)-1] = ']'
	return new(string(spelled))
}

func (b *bench) search(ctx context.Context, s *server) error {
	large, err := s.project(ctx, "large")
	if err != nil {
		return err
	}
	small, err := s.project(ctx, "small")
	if err != nil {
		return err
	}
	all := b.corpus.passages
	first, rest := all[:len(all)/5], all[len(all)/5:]
	if err := b.compareIngest(ctx, s, large, first); err != nil {
		return err
	}
	progress("Loading the rest of %d passages into both", len(all))
	if err := cmp.Or(ingest(ctx, large, rest), ingest(ctx, small, all[:len(all)/10]), b.fillBaseline(ctx, s, rest), s.settle(ctx)); err != nil {
		return err
	}

	progress("Searching")
	ours := func(project client.Client) func(int) error {
		return func(n int) error {
			_, err := recall(ctx, project, map[string]any{"query": b.corpus.queries[n]})
			return err
		}
	}
	times, err := inTurn(len(b.corpus.queries), ours(large), ours(small), func(n int) error {
		rows, _ := s.sql.Query(ctx, baselineSearch, b.corpus.queries[n], b.vectorOf(b.corpus.queries[n]))
		_, err := pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	if err != nil {
		return err
	}
	largeMS, smallMS, baselineMS := b.addTimes("recall", times[0]), b.addTimes("recall_small", times[1]), b.addTimes("baseline_recall", times[2])
	b.add("recall_speedup", baselineMS/largeMS)
	b.add("recall_growth", largeMS/smallMS)
	return b.denseRecall(ctx, large)
}

func (b *bench) compareIngest(ctx context.Context, s *server, project client.Client, passages []passage) error {
	progress("Ingesting %d passages, and inserting them row by row", len(passages))
	ours, err := timed(func() error { return ingest(ctx, project, passages) })
	if err != nil {
		return err
	}
	last := passages[len(passages)-1]
	hits, err := recall(ctx, project, map[string]any{"query": last.Text})
	if err != nil || !slices.ContainsFunc(hits, func(h hit) bool { return h.SourceID == last.SourceID }) {
		return errors.Join(err, errors.New("the last record was not searchable once it was acknowledged"))
	}
	if _, err := s.sql.Exec(ctx, baselineTable); err != nil {
		return err
	}
	theirsPerS, _, err := together(ctx, 1, len(passages), func(ctx context.Context, n int) error {
		_, err := s.sql.Exec(ctx, baselineInsert, passages[n].Text, b.vectorOf(passages[n].Text))
		return err
	})
	oursPerS := float64(len(passages)) / ours.Seconds()
	b.add("ingest_per_s", oursPerS)
	b.add("baseline_ingest_per_s", theirsPerS)
	b.add("ingest_speedup", oursPerS/theirsPerS)
	return err
}

// fillBaseline loads in bulk and then builds the index, which leaves the baseline at its best.
func (b *bench) fillBaseline(ctx context.Context, s *server, passages []passage) error {
	var batch pgx.Batch
	batch.Queue(`DROP INDEX baseline_vectors`)
	for _, p := range passages {
		batch.Queue(baselineInsert, p.Text, b.vectorOf(p.Text))
	}
	batch.Queue(`SET LOCAL maintenance_work_mem = '1GB'`)
	batch.Queue(baselineVectorIndex)
	if err := s.sql.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("fill the baseline: %w", err)
	}
	_, err := s.sql.Exec(ctx, `VACUUM ANALYZE`)
	return err
}

// denseRecall compares the dense lane's ten best with an exact scan of every vector.
func (b *bench) denseRecall(ctx context.Context, project client.Client) error {
	const queries, floor = 100, 0.18
	progress("Comparing the dense lane with exact search")
	vectors := make([][]float32, len(b.corpus.passages))
	for i, p := range b.corpus.passages {
		vectors[i] = b.embedder.Embed(p.Text)
	}
	type scored struct {
		hit
		cosine float32
	}
	var found, wanted float64
	for _, query := range b.corpus.queries[:queries] {
		hits, err := recall(ctx, project, map[string]any{"query": query, "lane": "dense", "max_per_source_id": 0})
		if err != nil {
			return err
		}
		var exact []scored
		asked := b.embedder.Embed(query)
		for i, vector := range vectors {
			var cosine float32
			for d := range min(len(asked), len(vector)) {
				cosine += asked[d] * vector[d]
			}
			if p := b.corpus.passages[i]; cosine >= floor {
				exact = append(exact, scored{hit{p.SourceID, p.ChunkIndex}, cosine})
			}
		}
		slices.SortFunc(exact, func(x, y scored) int { return cmp.Compare(y.cosine, x.cosine) })
		for _, best := range exact[:min(len(exact), hitsWanted)] {
			if wanted++; slices.Contains(hits, best.hit) {
				found++
			}
		}
	}
	b.add("dense_recall", found/wanted)
	return nil
}
