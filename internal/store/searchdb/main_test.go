package searchdb_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank/ranktest"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/model"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var (
	noon      = time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC)
	hash      = model.NewHashEmbedder()
	thesaurus = ranktest.Thesaurus{"car": "vehicle", "automobile": "vehicle", "red": "crimson"}
)

// process is one server with its own cache, seen by one caller.
type process struct {
	t       *testing.T
	db      *dbtest.Database
	service *search.Service
	caller  scope.Caller
}

func start(t *testing.T, embedder model.Embedder) process {
	t.Helper()
	first := process{t: t, db: dbtest.New(t), caller: scope.Caller{Tenant: "fleet", Project: "one", Agent: "ann"}}
	return first.another(embedder)
}

// library holds the models that a server can open besides its own.
type library []model.Embedder

func (l library) Embedder(_ context.Context, identity string) (model.Embedder, error) {
	if at := slices.IndexFunc(l, func(e model.Embedder) bool { return e.Identity() == identity }); at >= 0 {
		return l[at], nil
	}
	return nil, model.ErrUnavailable
}

func (library) Reranker(context.Context) (model.Reranker, error) { return nil, model.ErrUnavailable }

// another starts a second server on the same database.
func (p process) another(embedder model.Embedder, others ...model.Embedder) process {
	p.service = search.New(searchdb.Store{DB: p.db.DB}, embedder, library(others), func() time.Time { return noon })
	return p
}

func (p process) in(project string) process {
	p.caller.Project = project
	return p
}

func (p process) as(agent string) process {
	p.caller.Agent = agent
	return p
}

func (p process) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func note(sourceID, text string) chunk.Record {
	return chunk.Record{Source: "note", SourceID: sourceID, SourceConfigID: chunk.DefaultSourceConfigID, Text: text}
}

func notes(format string, count int) (records []chunk.Record) {
	for i := range count {
		records = append(records, note(fmt.Sprintf(format, i), fmt.Sprintf(format, i)))
	}
	return records
}

func (p process) ingest(records ...chunk.Record) search.Ingested {
	p.t.Helper()
	reply, err := p.service.Ingest(p.t.Context(), p.caller, records, search.ImportOptions{})
	p.must(err)
	return reply
}

func (p process) transact(work func(*store.Tx) error) error {
	return p.db.Transact(p.t.Context(), store.TxOptions{}, work)
}

func (p process) put(tx *store.Tx, claim search.Claim, text string) (err error) {
	if claim.Prepared, err = p.service.PrepareClaim(p.t.Context(), p.caller, search.ClaimText{Text: text, Keywords: claim.Key}); err != nil {
		return err
	}
	return searchdb.PutClaim(p.t.Context(), tx, p.caller, claim)
}

// record writes count claims, numbered from claim.ID.
func (p process) record(claim search.Claim, text string, count int) {
	p.t.Helper()
	p.must(p.transact(func(tx *store.Tx) error {
		for next := claim; next.ID < claim.ID+int64(count); next.ID++ {
			if err := p.put(tx, next, text); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (p process) search(query search.Query) search.Result {
	p.t.Helper()
	if query.Limit == 0 {
		query.Limit = search.DefaultLimit
	}
	result, err := p.service.Search(p.t.Context(), p.caller, query)
	p.must(err)
	return result
}

// expect checks the source ids that a query finds, in any order.
func (p process) expect(query search.Query, want ...string) {
	p.t.Helper()
	var got []string
	for _, hit := range p.search(query).Hits {
		got = append(got, hit.SourceID)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		p.t.Errorf("%+v found %q, want %q", query, got, want)
	}
}

func (p process) count(table string) int {
	p.t.Helper()
	return dbtest.Value[int](p.t, p.db.DB, "SELECT count(*) FROM "+table)
}

// during reports to a subtest.
func (p process) during(t *testing.T) process {
	p.t = t
	return p
}
