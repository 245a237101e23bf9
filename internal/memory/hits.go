package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
)

// maxSearchRounds bounds how often a search goes deeper to make up for repeated claims.
const maxSearchRounds = 3

// foundHit is a hit, with its claim if it stands for one.
type foundHit struct {
	search.Hit
	claim Claim
	// upcoming marks a claim on a key whose time has not come, be it disputed or not.
	upcoming bool
}

type findings struct {
	search.Result
	hits      []foundHit
	mayBeMore bool
}

// find searches, and gives claims that repeat each other one hit between them.
func (s *Service) find(ctx context.Context, caller scope.Caller, r presenter, query search.Query) (found findings, err error) {
	wanted := query.Limit
	for round := range maxSearchRounds {
		if found.Result, err = s.Search.Search(ctx, caller, query); err != nil {
			return found, err
		}
		found.mayBeMore = len(found.Hits) == query.Limit
		var repeats []ID
		if found.hits, repeats, err = r.withClaims(ctx, found.Hits); err != nil {
			return found, err
		}
		// A current claim may be just behind an upcoming one.
		lookFurther := len(found.hits) < wanted || (round == 0 && slices.ContainsFunc(found.hits, func(f foundHit) bool { return f.upcoming }))
		if !found.mayBeMore || !lookFurther {
			break
		}
		query.Limit = min(query.Limit*8, search.MaxLimit)
		for _, id := range repeats {
			query.ExcludeClaims = append(query.ExcludeClaims, int64(id))
		}
	}
	putCurrentFirst(found.hits)
	return found, nil
}

// withClaims reads the hits' claims. It leaves out a claim that repeats a better hit, and returns all such repeats.
func (r presenter) withClaims(ctx context.Context, hits []search.Hit) (kept []foundHit, repeated []ID, err error) {
	ids, _ := idsOf(hits)
	claims, err := r.claimsByID(ctx, ids, false)
	if err != nil {
		return nil, nil, err
	}
	repeats, err := r.repeatsOf(ctx, slices.Collect(maps.Values(claims)))
	for _, hit := range hits {
		claim := claims[ID(hit.ClaimID)]
		forgottenMeanwhile := hit.ClaimID != 0 && (claim.ID == 0 || claim.State == Forgotten)
		if forgottenMeanwhile || slices.Contains(repeated, claim.ID) {
			continue
		}
		others := repeats(claim)
		claim.CorroboratedBy = corroboration(claim, others)
		upcoming := claim.State.live() && claim.beginsAfter(r.at) && claim.Key().whole()
		kept, repeated = append(kept, foundHit{hit, claim, upcoming}), append(repeated, claimIDs(others)...)
	}
	return kept, repeated, err
}

// putCurrentFirst moves what holds now ahead of an upcoming claim on the same key.
func putCurrentFirst(hits []foundHit) {
	for i := range hits {
		if !hits[i].upcoming {
			continue
		}
		key := hits[i].claim.Key().Matched()
		holdsNow := func(f foundHit) bool { return f.claim.State.current() && !f.upcoming && f.claim.Key().Matched() == key }
		if j := slices.IndexFunc(hits[i:], holdsNow); j > 0 {
			current := hits[i+j]
			copy(hits[i+1:], hits[i:i+j])
			hits[i] = current
		}
	}
}
