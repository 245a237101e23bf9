package search

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// excerptRunes is how far into a text its best passage is looked for.
const excerptRunes = 32_000

// errOtherModel says that the query was embedded with a model that the project is not on.
var errOtherModel = errors.New("the project is on another model")

// search is one run of a query.
type search struct {
	*Service
	caller  scope.Caller
	query   Query
	serving projectModel
	request rank.Request

	// These are read in one snapshot.
	found  LookupResult
	ranked []rank.Hit
	rows   map[rank.Ref]Row
}

// Search returns the best matches that the caller may see. It writes nothing.
func (s *Service) Search(ctx context.Context, caller scope.Caller, query Query) (Result, error) {
	query.Text, query.Source = strings.TrimSpace(query.Text), strings.TrimSpace(query.Source)
	if err := query.check(); err != nil {
		return Result{}, err
	}
	// Embedding is too slow for a transaction, so it uses the model that the project was last seen on.
	for identity := s.LastModel(caller); ; {
		run := s.newSearch(ctx, caller, query, identity)
		err := s.store.View(ctx, caller, func(reader Reader) error { return run.read(ctx, reader) })
		if err == nil {
			return run.result(ctx)
		}
		if !errors.Is(err, errOtherModel) {
			return Result{}, err
		}
		identity = s.noteModel(caller, run.found.Models)
	}
}

func (s *Service) newSearch(ctx context.Context, caller scope.Caller, query Query, identity string) *search {
	run := &search{Service: s, caller: caller, query: query, serving: s.open(ctx, identity)}
	run.request = rank.NewRequest(query.Text, cmp.Or(query.AsOf, s.now()), query.Lane)
	if embedder := run.serving.embedder; embedder != nil && query.Lane != rank.Lexical {
		run.request.SetVector(s.cache.queryVector(caller.Tenant, embedder, query.Text), s.baseline(embedder))
	}
	run.request.Model, run.request.Limit, run.request.MaxPerSourceID = identity, query.Limit, query.MaxPerSourceID
	run.request.Filter = rank.Filter{Source: query.Source, Since: query.Filter.Since, Until: query.until()}
	if query.Rerank {
		run.request.Limit = max(query.Limit, rank.RerankDepth)
	}
	return run
}

// read ranks the project's chunks and claims, and reads the rows of the best.
func (s *search) read(ctx context.Context, reader Reader) (err error) {
	key := projectKey{s.caller.Tenant, s.caller.Project}
	project := s.cache.project(key)
	cached := s.cache.contentsOf(project.corpus)
	lookup := Lookup{
		Terms: s.request.Query.TermIDs(), Model: s.request.Model, CachedSegments: slices.Collect(maps.Keys(cached)),
		WithChunks: s.query.wantsChunks(), WithClaims: s.query.wantsClaims(), Claims: s.query.claimFilter(s.now()),
	}
	if s.found, err = reader.Lookup(ctx, lookup); err != nil {
		return err
	}
	if s.identityFor(s.found.Models) != s.request.Model {
		return errOtherModel
	}

	corpus := rank.NewCorpus(nil)
	if lookup.WithChunks {
		if project, err = s.cache.refresh(ctx, reader, key, project, s.found.Segments); err != nil {
			return err
		}
		if err := s.cache.loadContents(ctx, reader, project, cached); err != nil {
			return err
		}
		corpus, s.found.Index.Cached = project.corpus, cached
	}
	if lookup.WithChunks && s.query.Filter.needsRows() {
		if s.request.Filter.Docs, err = reader.MatchingChunks(ctx, s.query.Filter); err != nil {
			return err
		}
	}
	if err := s.findNearestClaims(ctx, reader, lookup.Claims); err != nil {
		return err
	}
	shortlist := corpus.Shortlist(s.request, s.found.Index)
	details, err := reader.Details(ctx, shortlist.Incomplete(), s.request.Model)
	if err != nil {
		return err
	}
	s.ranked = shortlist.Fuse(details)
	s.rows, err = reader.Excerpts(ctx, s.wantedRows(), excerptRunes)
	return err
}

// findNearestClaims is the dense lane for claims. Like that for chunks, it also looks within the time that the query names.
func (s *search) findNearestClaims(ctx context.Context, reader IndexReader, filter ClaimFilter) error {
	claims, request := &s.found.Index.Claims, s.request
	if claims.Count == 0 || request.Vector == nil {
		return nil
	}
	var filters []ClaimFilter
	if request.SeeksNearest() {
		filters = append(filters, filter)
	}
	if len(request.When.Periods) > 0 {
		filters = append(filters, filter.within(request.When.Latest()))
	}
	for _, filter := range filters {
		nearest, err := reader.NearestClaims(ctx, vector.Pack(request.Direction), request.Model, filter, request.Depth(), claims.Count)
		if err != nil {
			return err
		}
		claims.Nearest = append(claims.Nearest, nearest...)
	}
	return nil
}

// wantedRows names the hits and, for the reranker, the chunk before each.
func (s *search) wantedRows() (refs []rank.Ref) {
	for i, hit := range s.ranked {
		if refs = append(refs, hit.Ref); s.query.Rerank && i < rank.RerankDepth && hit.Previous != 0 {
			refs = append(refs, rank.Ref{Doc: hit.Previous})
		}
	}
	return refs
}

func (s *search) result(ctx context.Context) (Result, error) {
	pending := s.found.PendingClaims
	for _, info := range s.found.Segments {
		pending += info.PendingFor(s.request.Model)
	}
	result := Result{
		Detector: s.found.Detector, Warnings: s.serving.warnings(s.found.Models, pending),
		Diagnostics: Diagnostics{
			Lanes: s.lanes(), Fusion: rank.Fusion, DenseMinCosine: rank.MinCosine,
			EmbeddingModel: s.request.Model, PendingVectors: pending,
		},
	}
	if s.query.Rerank {
		if err := s.rerank(ctx, &result); err != nil {
			return Result{}, err
		}
	}
	result.Hits = []Hit{}
	for _, ranked := range s.ranked {
		hit, err := s.hit(ranked)
		if err != nil {
			return Result{}, err
		}
		// A segment that is not yet reindexed has no times, so ranking could not check them.
		inTime := hit.ClaimID != 0 || s.request.Filter.Covers(*cmp.Or(hit.Time, &hit.ChangedAt))
		if inTime && hit.Score >= s.query.MinScore && len(result.Hits) < s.query.Limit {
			result.Hits = append(result.Hits, hit)
		}
	}
	return result, nil
}

func (s *search) lanes() []rank.Lane {
	switch {
	case s.query.Lane != "":
		return []rank.Lane{s.query.Lane}
	case s.serving.embedder == nil:
		return []rank.Lane{rank.Lexical}
	}
	return []rank.Lane{rank.Lexical, rank.Dense}
}
