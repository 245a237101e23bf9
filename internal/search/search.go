package search

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/vector"
)

const (
	snippetRunes = 400
	passageRunes = 1000
	// excerptRunes is how far into a text its best passage is looked for.
	excerptRunes = 32_000
)

// Search returns the best matches that the caller may see. It writes nothing.
func (s *Service) Search(ctx context.Context, caller scope.Caller, query Query) (Result, error) {
	query.Text, query.Source = strings.TrimSpace(query.Text), strings.TrimSpace(query.Source)
	if err := query.check(); err != nil {
		return Result{}, err
	}
	request := rank.NewRequest(query.Text, s.embedder, query.Lane)
	request.Source, request.Limit, request.MaxPerSourceID = query.Source, query.Limit, query.MaxPerSourceID
	lookup := Lookup{
		Terms:      request.Query.TermIDs(),
		WithChunks: !query.ClaimsOnly,
		WithClaims: query.Source == "" || query.Source == ClaimSource,
		Claims:     ClaimFilter{AsOf: query.AsOf, ValidAt: cmp.Or(query.AsOf, s.now()), IncludeHistory: query.IncludeHistory},
	}

	result := Result{Diagnostics: diagnose(query.Lane, request.Model)}
	err := s.store.View(ctx, caller, func(reader Reader) error {
		ranked, found, err := s.rank(ctx, reader, projectKey{caller.Tenant, caller.Project}, request, lookup)
		if err != nil {
			return err
		}
		ranked = slices.DeleteFunc(ranked, func(hit rank.Hit) bool { return hit.Score < query.MinScore })
		result.Warnings, result.Detector = warn(found.Models), found.Detector
		result.Hits, err = present(ctx, reader, caller, request, lookup.Claims, ranked)
		return err
	})
	return result, err
}

// rank returns the best candidates, and the lookup's result that they were chosen from.
func (s *Service) rank(ctx context.Context, reader Reader, key projectKey, request rank.Request, lookup Lookup) ([]rank.Hit, LookupResult, error) {
	project := s.cache.project(key)
	cached := s.cache.contentsOf(project.corpus)
	lookup.CachedSegments = slices.Collect(maps.Keys(cached))
	found, err := reader.Lookup(ctx, lookup)
	if err := cmp.Or(err, found.Models.checkSearch(request.Model)); err != nil {
		return nil, found, err
	}
	corpus := rank.NewCorpus(nil)
	if lookup.WithChunks {
		if project, err = s.cache.refresh(ctx, reader, key, project, found.Segments); err != nil {
			return nil, found, err
		}
		if err := s.cache.loadContents(ctx, reader, project, cached); err != nil {
			return nil, found, err
		}
		corpus, found.Index.Cached = project.corpus, cached
	}
	candidates, err := shortlist(ctx, reader, corpus, request, lookup.Claims, found.Index)
	if err != nil {
		return nil, found, err
	}
	return candidates.Fuse(), found, nil
}

func diagnose(only rank.Lane, model string) Diagnostics {
	lanes := []rank.Lane{rank.Lexical, rank.Dense}
	if only != "" {
		lanes = []rank.Lane{only}
	}
	return Diagnostics{Lanes: lanes, Fusion: rank.Fusion, DenseMinCosine: rank.MinCosine, EmbeddingModel: model}
}

func warn(models Models) []Warning {
	if models.Previous == "" {
		return nil
	}
	return []Warning{{Code: "reembed_in_progress", Message: "The project is moving to " + models.Current +
		". Until `fleetline reembed` finishes, some chunks are found only by their words."}}
}

// shortlist returns both lanes' candidates, with their vectors.
func shortlist(ctx context.Context, reader IndexReader, corpus *rank.Corpus, request rank.Request, filter ClaimFilter, index rank.Index) (_ rank.Shortlist, err error) {
	if claims := &index.Claims; claims.Count > 0 && request.SeeksNearest() {
		claims.Nearest, err = reader.NearestClaims(ctx, vector.Pack(request.Vector), request.Model, filter, request.Depth(), claims.Count)
		if err != nil {
			return rank.Shortlist{}, err
		}
	}
	shortlist := corpus.Shortlist(request, index)

	var wanted []rank.Ref
	for _, candidate := range shortlist.Candidates {
		if candidate.WantsVector {
			wanted = append(wanted, candidate.Ref)
		}
	}
	vectors, err := reader.Vectors(ctx, wanted, request.Model)
	for i, candidate := range shortlist.Candidates {
		if candidate.WantsVector {
			shortlist.Candidates[i].Vector = vectors[candidate.Ref]
		}
	}
	return shortlist, err
}

// present reads the ranked rows, and makes a hit of each.
func present(
	ctx context.Context, reader Reader, caller scope.Caller, request rank.Request, filter ClaimFilter, ranked []rank.Hit,
) ([]Hit, error) {
	refs := make([]rank.Ref, len(ranked))
	for i, hit := range ranked {
		refs[i] = hit.Ref
	}
	rows, err := reader.Excerpts(ctx, refs, excerptRunes)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(ranked))
	for i, found := range ranked {
		row := rows[found.Ref]
		stored, err := row.chunk(caller.Project)
		if err != nil {
			return nil, err
		}
		hit := Hit{
			ChunkID: row.ChunkID, Project: caller.Project, Source: row.Source, SourceID: row.SourceID, ChunkIndex: row.Index,
			Time: stored.Time, Links: stored.Links, Extra: stored.Extra, Role: cmp.Or(stored.Role, "primary"),
			Stale: row.RetiredAt != nil && !row.RetiredAt.After(filter.ValidAt),
			Score: found.Score, MatchFeatures: found.Features, SHA256: row.SHA256, Similarity: found.Cosine, ClaimID: found.Claim,
			Cited: row.Cited, Abridged: row.Abridged, metadataBytes: len(row.Metadata),
		}
		if hit.Extra == nil {
			hit.Extra = wire.Raw("{}")
		}
		_, hit.Snippet = request.Query.BestPassage(row.Text, snippetRunes)
		if hit.ClaimID != 0 {
			hit.PassageIndex, hit.MatchedPassage = request.Query.BestPassage(row.Text, passageRunes)
		}
		hits[i] = hit
	}
	return hits, nil
}
