package search

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// SimilarClaims returns the claims that seem to be about the same thing as the claim id, most alike first.
// They may be in any state, but the caller can see them. textsOf gives what the likeliest of them say.
func (s *Service) SimilarClaims(ctx context.Context, caller scope.Caller, id int64, claim ClaimText,
	textsOf func(ids []int64) (map[int64]ClaimText, error),
) ([]int64, error) {
	serving := s.open(ctx, s.LastModel(caller))
	// Each claim was read so when it was written, which leaves most of these vectors in the cache.
	asQuery := func(claim ClaimText) []float32 {
		if serving.embedder == nil {
			return nil
		}
		return s.cache.queryVector(caller.Tenant, serving.embedder, claim.whole())
	}
	var baseline *rank.Baseline
	if serving.embedder != nil {
		baseline = s.baseline(serving.embedder)
	}
	comparison := rank.NewComparison(claim.whole(), asQuery(claim), baseline)

	var claims rank.Claims
	var candidates []rank.Ref
	var details map[rank.Ref]rank.Details
	filter := ClaimFilter{ValidAt: s.now(), IncludeHistory: true, Excluded: []int64{id}}
	err := s.store.View(ctx, caller, func(reader Reader) error {
		found, err := reader.Lookup(ctx, Lookup{Terms: comparison.Terms, Model: serving.identity, WithClaims: true, Claims: filter})
		claims = found.Index.Claims
		if err == nil && comparison.Vector != nil && claims.Count > 1 {
			claims.Nearest, err = reader.NearestClaims(ctx, vector.Pack(comparison.Vector), serving.identity, filter, rank.ComparisonDepth, claims.Count)
		}
		if err != nil {
			return err
		}
		candidates = comparison.Candidates(claims)
		details, err = reader.Details(ctx, candidates, serving.identity)
		return err
	})
	if err != nil {
		return nil, err
	}
	return comparison.Similar(claims, candidates, details, func(ids []int64) ([][]float32, error) {
		texts, err := textsOf(ids)
		vectors := make([][]float32, len(ids))
		for i, id := range ids {
			if text, found := texts[id]; found {
				vectors[i] = asQuery(text)
			}
		}
		return vectors, err
	})
}

func (c ClaimText) whole() string { return c.Text + " " + c.Keywords }
