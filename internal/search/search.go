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
		Claims:     ClaimView{AsOf: query.AsOf, ValidAt: cmp.Or(query.AsOf, s.now()), IncludeHistory: query.IncludeHistory},
	}

	result := Result{Diagnostics: diagnose(query.Lane, request.Model)}
	err := s.store.View(ctx, caller, func(reader Reader) error {
		ranked, survey, err := s.rank(ctx, reader, projectKey{caller.Tenant, caller.Project}, request, lookup)
		if err != nil {
			return err
		}
		ranked = slices.DeleteFunc(ranked, func(hit rank.Hit) bool { return hit.Score < query.MinScore })
		result.Warnings, result.Detector = warn(survey.Models), survey.Detector
		result.Hits, err = present(ctx, reader, caller, request, lookup.Claims, ranked)
		return err
	})
	return result, err
}

// rank returns the best candidates, and the survey that they were chosen from.
func (s *Service) rank(ctx context.Context, reader Reader, project projectKey, request rank.Request, lookup Lookup) ([]rank.Hit, Survey, error) {
	visited := s.residents.visit(project, s.now())
	lookup.HeldSegments = slices.Collect(maps.Keys(visited.held))
	// The corpus has seldom changed since the last search, so the dense lane need not wait to hear.
	var hunt rank.Hunt
	if cached := s.cache.get(project); cached != nil && lookup.WithChunks {
		hunt = cached.Start(request, visited.held)
	}
	survey, err := reader.Survey(ctx, lookup)
	if err := cmp.Or(err, survey.Models.checkSearch(request.Model)); err != nil {
		return nil, survey, err
	}
	corpus, err := s.cache.corpus(ctx, reader, project, survey.Segments)
	if err != nil {
		return nil, survey, err
	}
	if hunt.Corpus != corpus {
		hunt = corpus.Start(request, visited.held)
	}
	candidates, err := shortlist(ctx, reader, hunt, lookup.Claims, survey.Evidence)
	if err == nil && lookup.WithChunks {
		err = s.residents.refresh(ctx, reader, project, visited, survey.Segments)
	}
	if err != nil {
		return nil, survey, err
	}
	return candidates.Fuse(), survey, nil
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
func shortlist(ctx context.Context, reader Reader, hunt rank.Hunt, view ClaimView, evidence rank.Evidence) (_ rank.Shortlist, err error) {
	request := hunt.Request
	if claims := &evidence.Claims; claims.Count > 0 && request.SeeksNearest() {
		claims.Nearest, err = reader.NearestClaims(ctx, vector.Pack(request.Vector), request.Model, view, request.Depth(), claims.Count)
		if err != nil {
			return rank.Shortlist{}, err
		}
	}
	shortlist := hunt.Shortlist(evidence)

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

func present(
	ctx context.Context, reader Reader, caller scope.Caller, request rank.Request, view ClaimView, ranked []rank.Hit,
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
			Stale: row.RetiredAt != nil && !row.RetiredAt.After(view.ValidAt),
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
