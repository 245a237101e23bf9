package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/search/rank"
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

// spell writes an embedding as pgvector does, or returns nil if there is none.
func spell(embedding []float32) *string {
	if embedding == nil {
		return nil
	}
	spelled := []byte{'['}
	for _, component := range embedding {
		spelled = append(strconv.AppendFloat(spelled, float64(component), 'g', -1, 32), ',')
	}
	spelled[len(spelled)-1] = ']'
	return new(string(spelled))
}

func (b *bench) search(ctx context.Context, s *server) error {
	vectors, err := b.embedCorpus(ctx)
	if err != nil {
		return err
	}
	projects := map[string]client.Client{}
	for _, name := range []string{"large", "small", "empty", "new"} {
		if projects[name], err = s.project(ctx, name); err != nil {
			return err
		}
	}
	all := b.corpus.passages
	first, rest := all[:len(all)/5], all[len(all)/5:]
	if err := b.compareIngest(ctx, s, projects["new"], vectors, first); err != nil {
		return err
	}
	progress("Loading %d passages into both", len(all))
	err = cmp.Or(s.loadEmbedded(ctx, vectors, "large", all), s.loadEmbedded(ctx, vectors, "small", all[:len(all)/10]),
		fillBaseline(ctx, s, vectors, rest), s.settle(ctx))
	if err != nil {
		return err
	}
	if err := b.compareSearch(ctx, s, projects); err != nil {
		return err
	}
	return b.denseRecall(ctx, projects["large"], vectors)
}

// compareSearch leaves the query's embedding out of both sides. The baseline is handed its vector, and
// the server has it cached from a search of an empty project. The whole search is timed with new queries.
func (b *bench) compareSearch(ctx context.Context, s *server, projects map[string]client.Client) error {
	progress("Searching")
	queries := b.corpus.queries
	ours := func(project string, query func(int) string) func(int) error {
		return func(n int) error {
			_, err := recall(ctx, projects[project], map[string]any{"query": query(n)})
			return err
		}
	}
	known := func(n int) string { return queries[n] }
	unseen := func(n int) string { return queries[(n+len(queries)/2)%len(queries)] + "?" }
	spelled := make([]*string, len(queries))
	for n, query := range queries {
		spelled[n] = spell(b.embedder.EmbedQuery(query))
		if err := ours("empty", known)(n); err != nil {
			return err
		}
	}
	times, err := inTurn(len(queries), ours("large", known), ours("small", known), ours("large", unseen), func(n int) error {
		rows, _ := s.sql.Query(ctx, baselineSearch, queries[n], spelled[n])
		_, err := pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	if err != nil {
		return err
	}
	largeMS, smallMS := b.addTimes("recall", times[0]), b.addTimes("recall_small", times[1])
	b.addTimes("recall_with_embedding", times[2])
	b.add("recall_speedup", b.addTimes("baseline_recall", times[3])/largeMS)
	b.add("recall_growth", largeMS/smallMS)
	return nil
}

// fillBaseline loads in bulk and then builds the index, which leaves the baseline at its best.
func fillBaseline(ctx context.Context, s *server, vectors embedded, passages []passage) error {
	var batch pgx.Batch
	batch.Queue(`DROP INDEX baseline_vectors`)
	for _, p := range passages {
		batch.Queue(baselineInsert, p.Text, spell(vectors.Embed(p.Text)))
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
func (b *bench) denseRecall(ctx context.Context, project client.Client, vectors embedded) error {
	const queries = 100
	progress("Comparing the dense lane with exact search")
	type scored struct {
		hit
		cosine float64
	}
	baseline := rank.NewBaseline(b.embedder)
	var found, wanted float64
	for _, query := range b.corpus.queries[:queries] {
		hits, err := recall(ctx, project, map[string]any{"query": query, "lane": "dense", "max_per_source_id": 0})
		if err != nil {
			return err
		}
		request := rank.NewRequest(query, time.Now(), rank.Dense)
		request.SetVector(b.embedder.EmbedQuery(query), baseline)
		var exact []scored
		for _, p := range b.corpus.passages {
			if cosine := vectors.vectors[p.Text].Cosine(request.Direction); cosine >= rank.MinCosine {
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
