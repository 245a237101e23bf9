package memory

import (
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
)

// nearClaim is a claim, in any state, with how alike it and another are.
type nearClaim struct {
	Claim
	score float64
}

// nearClaims returns the claims that are close enough to claim to be about the same thing, nearest first.
func (s *Service) nearClaims(ctx context.Context, caller scope.Caller, r presenter, claim Claim) ([]nearClaim, error) {
	found, err := s.Search.Search(ctx, caller, search.Query{Text: firstRunes(claim.Text, AbridgedTextRunes), Limit: 20, ClaimsOnly: true, IncludeHistory: true})
	if err != nil {
		return nil, err
	}
	ids, _ := idsOf(found.Hits)
	claims, err := r.claimsByID(ctx, ids, true)
	var near []nearClaim
	for _, hit := range found.Hits {
		if other, ok := claims[ID(hit.ClaimID)]; ok && other.ID != claim.ID && hit.Similarity > 0.5 {
			near = append(near, nearClaim{other, hit.Similarity})
		}
	}
	slices.SortStableFunc(near, byScore)
	return near, err
}
