package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
)

const (
	maxSimilar = 3
	maxRulings = 3
	// maxBeside bounds the less alike claims that are looked at.
	maxBeside = 4
	// maxOnKey bounds the claims on a new claim's own key that are looked at.
	maxOnKey = 32
)

// SimilarClaim is a claim that may say the same as a new one, or the opposite. Only its reader can tell which.
type SimilarClaim struct {
	Claim `json:",embed"`
	Same  bool `json:"same" doc:"It certainly says the same: one value for one key, or the same text."`
}

// Ruling is a reviewer's decision against a claim.
type Ruling struct {
	ConflictID ID        `json:"conflict_id"`
	By         string    `json:"resolved_by"`
	At         time.Time `json:"resolved_at"`
	Reason     string    `json:"reason"`
	RejectedID ID        `json:"rejected_claim_id"`
	Rejected   string    `json:"rejected_text"`
}

// showRelated puts before the writer of a new claim what the detector cannot judge: similar claims,
// rulings against what it says, and keys that are nearly its own.
func (s *Service) showRelated(ctx context.Context, caller scope.Caller, now presenter, result *Result, rules Rules) error {
	claim := *result.Data.Claim
	result.Data.Similar = []SimilarClaim{}
	if claim.State == Forgotten {
		return nil
	}
	near, beside, err := s.nearClaims(ctx, caller, now, claim, rules)
	if err != nil {
		return err
	}
	result.Data.Similar = rules.pickSimilar(claim, near, result.Conflicts)
	// A writer who has to look anyway is shown the runners-up too, since the nearest claim is not always the rival.
	if slices.ContainsFunc(result.Data.Similar, func(c SimilarClaim) bool { return !c.Same }) {
		result.Data.Similar = rules.pickSimilar(claim, slices.Concat(near, beside), result.Conflicts)
	}
	// If others say the same undisputed, any ruling against it has been overtaken.
	if !slices.ContainsFunc(result.Data.Similar, func(c SimilarClaim) bool { return c.Same && c.State == Active && c.Actor != claim.Actor }) {
		if err := now.showRulings(ctx, result, rules, near); err != nil {
			return err
		}
	}

	key := claim.Key()
	if !key.whole() {
		if len(claim.Value) > 0 {
			result.Warnings = append(result.Warnings,
				warn("claim_not_compared", "the claim has a value but not both a subject and a predicate, so it can never conflict"))
		}
		return nil
	}
	nearKeys, err := s.nearKeyWarnings(ctx, caller, key, rules.forPredicate(key.Predicate))
	result.Warnings = append(result.Warnings, nearKeys...)
	return err
}

// pickSimilar returns the nearest live claims that the reply does not already show in a conflict.
// Claims that repeat each other take one place.
func (r Rules) pickSimilar(claim Claim, near []Claim, conflicts []Conflict) []SimilarClaim {
	shown := []ID{claim.ID}
	for _, conflict := range conflicts {
		shown = append(shown, claimIDs(conflict.Members)...)
	}
	similar := []SimilarClaim{}
	for _, other := range near {
		repeated := slices.ContainsFunc(similar, func(c SimilarClaim) bool { return r.same(c.Claim, other) })
		if other.State.live() && !slices.Contains(shown, other.ID) && !repeated && len(similar) < maxSimilar {
			similar = append(similar, SimilarClaim{Claim: other, Same: r.same(claim, other)})
		}
	}
	return similar
}

// showRulings adds the rulings that rejected what the new claim says, or a rewording of it.
func (r presenter) showRulings(ctx context.Context, result *Result, rules Rules, near []Claim) error {
	claim := *result.Data.Claim
	reworded := rewordingsOf(claim, near)
	rulings, err := r.Rulings(ctx, claim.ID, reworded)
	if err != nil {
		return err
	}
	var rejectedIDs []ID
	for _, ruling := range rulings {
		rejectedIDs = append(rejectedIDs, ruling.RejectedID)
	}
	rejected, err := r.claimsByID(ctx, rejectedIDs, true)
	for _, ruling := range rulings {
		loser := rejected[ruling.RejectedID]
		shown := slices.ContainsFunc(result.Data.Rulings, func(other Ruling) bool { return other.ConflictID == ruling.ConflictID })
		repeatsLoser := rules.same(claim, loser) || slices.Contains(reworded, loser.ID)
		if shown || len(result.Data.Rulings) == maxRulings || loser.State != Retracted || !repeatsLoser {
			continue
		}
		ruling.Rejected = loser.Text
		result.Data.Rulings = append(result.Data.Rulings, ruling)
		warning := warn("rejected_by_ruling", "claim %s, which seems to say the same, was rejected when conflict %s was resolved on %s; "+
			"read the reason in rulings, and retract this claim unless things have changed", loser.ID, ruling.ConflictID, ruling.At.Format(time.DateOnly))
		warning.ClaimID = loser.ID
		result.Warnings = append(result.Warnings, warning)
	}
	return err
}

// rewordingsOf returns the retracted claims that are more like a claim than any live one is.
// Where both have values, those decide instead.
func rewordingsOf(claim Claim, near []Claim) (ids []ID) {
	for _, other := range near {
		if other.State.live() {
			break
		}
		valuesDecide := claim.ConflictEligible && other.ConflictEligible && claim.Key().Matched() == other.Key().Matched()
		if other.State == Retracted && !valuesDecide {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// nearClaims returns the claims, in any state, that seem to be about the same thing as claim. The others
// on its key come first, unless the key holds many values; then come the most alike. Those beside are less alike.
func (s *Service) nearClaims(ctx context.Context, caller scope.Caller, r presenter, claim Claim, rules Rules) (near, beside []Claim, err error) {
	alike, err := s.Search.SimilarClaims(ctx, caller, int64(claim.ID), search.ClaimText{Text: claim.Text, Keywords: claim.draft().keywords()})
	if err != nil {
		return nil, nil, err
	}
	onKey, err := r.PossibleRepeats(ctx, []ID{claim.ID})
	if err != nil {
		return nil, nil, err
	}
	ids := slices.Clone(onKey[:min(len(onKey), maxOnKey)])
	places, closeOnes := map[ID]int{}, 0
	for i, other := range alike {
		if other.IsClose {
			closeOnes++
		} else if i == closeOnes+maxBeside {
			break
		}
		ids, places[ID(other.ID)] = append(ids, ID(other.ID)), 1+i
	}
	claims, err := r.claims(ctx, ClaimFilter{IDs: append([]ID{}, ids...), Abridge: true})
	predicate := rules.forPredicate(claim.Key().Predicate)
	holdsOneValue := claim.Key().whole() && predicate.Values != Many && !claim.ManyValued
	for _, other := range claims {
		if rules.same(claim, other) || (holdsOneValue && other.State.live() && predicate.covers(claim.Key().Subject, other.Key())) {
			places[other.ID] = 0
		} else {
			places[other.ID] = cmp.Or(places[other.ID], -1)
		}
	}
	place := func(other Claim) int { return places[other.ID] }
	claims = slices.DeleteFunc(claims, func(other Claim) bool { return place(other) < 0 })
	slices.SortStableFunc(claims, func(a, b Claim) int { return cmp.Compare(place(a), place(b)) })
	for _, other := range claims {
		if place(other) <= closeOnes {
			near = append(near, other)
		} else {
			beside = append(beside, other)
		}
	}
	return near, beside, err
}
