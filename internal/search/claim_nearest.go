package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// NearestQuery asks for the claims that are closest in meaning to one claim.
type NearestQuery struct {
	// To is the claim as PrepareClaim returned it. If it has no vector, that of the stored claim ToID is used.
	To PreparedClaim
	// ToID, if set, is also left out of the answer.
	ToID  int64
	Limit int
	// IncludeHistory also finds claims that are hidden or have expired.
	IncludeHistory bool
}

// Neighbour is a claim near another.
type Neighbour struct {
	ClaimID int64
	// Cosine is between the two claims' vectors. What counts as close depends on the model:
	// e5 gives unrelated texts about 0.75, and the hash embedder about 0.
	Cosine float64
	// Similarity is the cosine rescaled so that, with any model, unrelated texts have about 0 and the same text 1.
	Similarity float64
}

// NearestClaims returns the nearest claims that the caller may see, nearest first, and the model that
// compared them. It embeds neither claim again, so it finds nothing for a claim that is still pending.
func (s *Service) NearestClaims(ctx context.Context, caller scope.Caller, query NearestQuery) (nearest []Neighbour, model string, err error) {
	filter := ClaimFilter{ValidAt: s.now(), IncludeHistory: query.IncludeHistory, Excluded: []int64{query.ToID}}
	var to vector.Packed
	var found map[rank.Ref]rank.Details
	err = s.store.View(ctx, caller, func(reader Reader) error {
		project, err := reader.Lookup(ctx, Lookup{WithClaims: true, Claims: filter})
		if err != nil {
			return err
		}
		model, to, found = s.identityFor(project.Models), query.To.Vector, nil
		if query.To.Model != model || to == nil {
			stored, err := reader.Details(ctx, []rank.Ref{{Claim: query.ToID}}, model)
			if to = stored[rank.Ref{Claim: query.ToID}].Vector; err != nil {
				return err
			}
		}
		if len(to) == 0 {
			return nil
		}
		ids, err := reader.NearestClaims(ctx, to, model, filter, query.Limit, project.Index.Claims.Count)
		if err != nil {
			return err
		}
		refs := make([]rank.Ref, len(ids))
		for i, id := range ids {
			refs[i].Claim = id
		}
		found, err = reader.Details(ctx, refs, model)
		return err
	})
	if err != nil || len(found) == 0 {
		return nil, model, err
	}

	unit, unrelated := to.Unit(), 0.0
	if embedder := s.open(ctx, model).embedder; embedder != nil {
		unrelated = s.baseline(embedder).Unrelated(unit)
	}
	for ref, details := range found {
		cosine := details.Vector.Cosine(unit)
		nearest = append(nearest, Neighbour{ref.Claim, cosine, (cosine - unrelated) / (1 - unrelated)})
	}
	slices.SortFunc(nearest, func(a, b Neighbour) int {
		return cmp.Or(cmp.Compare(b.Cosine, a.Cosine), cmp.Compare(b.ClaimID, a.ClaimID))
	})
	return nearest[:min(len(nearest), query.Limit)], model, nil
}
