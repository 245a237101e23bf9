package memory

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// maxCorroborators bounds the other agents that are named beside one claim.
const maxCorroborators = 16

// Corroboration is another agent's claim that says the same.
type Corroboration struct {
	Agent   string `json:"agent"`
	ClaimID ID     `json:"claim_id"`
}

// same reports whether two claims say the same thing: one value for one key, or else the same text.
func (r Rules) same(a, b Claim) bool {
	if a.Polarity != b.Polarity || a.ValueElided || b.ValueElided {
		return false
	}
	if a.Subject != "" && b.Subject != "" && r.Detector.name(string(a.Subject)) != r.Detector.name(string(b.Subject)) {
		return false
	}
	bothKeyed, bothValued := a.Key().whole() && b.Key().whole(), len(a.Value) > 0 && len(b.Value) > 0
	if byValue := bothKeyed && bothValued; !byValue && !sameText(a, b) {
		return false
	}
	rules := r.forPredicate(a.Key().Predicate)
	return (!bothKeyed || rules.covers(a.Key().Subject, b.Key())) && (!bothValued || rules.valuesAgree(a.Value, b.Value))
}

// sameText ignores case, spacing and a final stop.
func sameText(a, b Claim) bool {
	words := func(c Claim) []string { return strings.Fields(strings.TrimRight(c.Text, ".! ")) }
	return !a.TextTruncated && !b.TextTruncated && slices.EqualFunc(words(a), words(b), strings.EqualFold)
}

// repeats reports whether b adds nothing to a but its author. A claim in other conflicts has more to tell.
func (r Rules) repeats(a, b Claim) bool {
	return a.ID != b.ID && a.State == b.State && a.State.live() && slices.Equal(a.ConflictIDs, b.ConflictIDs) && sameWindow(a, b) && r.same(a, b)
}

func sameWindow(a, b Claim) bool {
	sameTime := func(x, y *time.Time) bool { return x == y || (x != nil && y != nil && x.Equal(*y)) }
	return sameTime(a.ValidFrom, b.ValidFrom) && sameTime(a.ValidTo, b.ValidTo)
}

// repeatsOf returns a function that finds the repeats of any of the claims.
func (r presenter) repeatsOf(ctx context.Context, claims []Claim) (func(Claim) []Claim, error) {
	var candidates []Claim
	var rules Rulebook
	ids, err := r.PossibleRepeats(ctx, claimIDs(claims))
	if err == nil && len(ids) > 0 {
		candidates, err = r.claims(ctx, ClaimFilter{IDs: append(ids, claimIDs(claims)...), Abridge: true})
	}
	if err == nil && len(ids) > 0 {
		rules, err = r.Rules(ctx)
	}
	return func(claim Claim) []Claim {
		return slices.DeleteFunc(slices.Clone(candidates), func(other Claim) bool { return !rules.repeats(claim, other) })
	}, err
}

// repeatsOf returns the claims, in any state, that say what a claim says.
func (s *Service) repeatsOf(ctx context.Context, caller scope.Caller, id ID) ([]ID, error) {
	reader := s.Store.Reader(caller, View{})
	candidates, err := reader.PossibleRepeats(ctx, []ID{id})
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	claims, err := reader.Claims(ctx, ClaimFilter{IDs: append(candidates, id), Abridge: true})
	at := slices.IndexFunc(claims, func(c Claim) bool { return c.ID == id })
	if err != nil || at < 0 {
		return nil, err
	}
	rules, err := reader.Rules(ctx)
	claim := claims[at]
	return claimIDs(slices.DeleteFunc(claims, func(other Claim) bool { return other.ID == id || !rules.same(claim, other) })), err
}

// corroboration names each other agent once, with the first of its claims in repeats.
func corroboration(claim Claim, repeats []Claim) (others []Corroboration) {
	for _, repeat := range repeats {
		named := slices.ContainsFunc(others, func(c Corroboration) bool { return c.Agent == repeat.Actor })
		if !named && repeat.Actor != claim.Actor && len(others) < maxCorroborators {
			others = append(others, Corroboration{repeat.Actor, repeat.ID})
		}
	}
	return others
}

func claimIDs(claims []Claim) []ID {
	ids := make([]ID, len(claims))
	for i, claim := range claims {
		ids[i] = claim.ID
	}
	return ids
}
