package search

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// SimilarClaims returns the claims that seem to be about the same thing as the claim id, most alike first.
// They may be in any state, but the caller can see them.
func (s *Service) SimilarClaims(ctx context.Context, caller scope.Caller, id int64, claim ClaimText) (similar []int64, err error) {
	serving := s.open(ctx, s.LastModel(caller))
	var baseline *rank.Baseline
	if serving.embedder != nil {
		baseline = s.baseline(serving.embedder)
	}
	comparison := rank.NewComparison(claim.Text+" "+claim.Keywords, baseline)
	filter := ClaimFilter{ValidAt: s.now(), IncludeHistory: true, Excluded: []int64{id}}
	err = s.store.View(ctx, caller, func(reader Reader) error {
		found, err := reader.Lookup(ctx, Lookup{Terms: comparison.Terms, Model: serving.identity, WithClaims: true, Claims: filter})
		claims := found.Index.Claims
		if err == nil && comparison.Vector != nil && claims.Count > 1 {
			claims.Nearest, err = reader.NearestClaims(ctx, vector.Pack(comparison.Vector), serving.identity, filter, rank.ComparisonDepth, claims.Count)
		}
		if err != nil {
			return err
		}
		candidates := comparison.Candidates(claims)
		details, err := reader.Details(ctx, candidates, serving.identity)
		similar = comparison.Similar(claims, candidates, details)
		return err
	})
	return similar, err
}
