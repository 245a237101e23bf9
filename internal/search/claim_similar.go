package search

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/model"
)

// SimilarClaims returns the claims that seem to be about the same thing as the claim id, most alike first.
// They may be in any state, but the caller can see them.
func (s *Service) SimilarClaims(ctx context.Context, caller scope.Caller, id int64, claim ClaimText) ([]rank.Alike, error) {
	comparison := rank.NewComparison(claim.compared())
	var serving projectModel
	var candidates rank.Candidates
	var vectors map[int64]rank.ComparedVectors
	var count int
	prepare := func(model projectModel) (Lookup, rank.ClaimFilter) {
		serving = model
		return Lookup{Terms: comparison.Terms, WithClaims: true}, rank.ClaimFilter{IncludeHistory: true, Excluded: []int64{id}}
	}
	err := s.viewIndex(ctx, caller, prepare, func(reader Reader, found snapshot) error {
		own, err := reader.ComparedVectors(ctx, []int64{id}, serving.identity)
		if err != nil {
			return err
		}
		comparison.Own = own[id]
		candidates, count = comparison.Candidates(found.claims, found.Index, serving.identity), found.claims.Count
		vectors, err = reader.ComparedVectors(ctx, slices.Collect(maps.Keys(candidates)), serving.identity)
		return err
	})
	if err != nil {
		return nil, err
	}
	if serving.embedder != nil {
		comparison.Baseline = s.baseline(serving.embedder)
	}
	if comparer := model.ComparerOf(serving.embedder); comparer != nil {
		comparison.ComparerBaseline = s.baseline(comparer)
	}
	return comparison.Similar(candidates, vectors, count), nil
}
