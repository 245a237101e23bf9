package memory

import (
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

// What an abridged claim keeps, and how many of them a conflict shows.
const (
	AbridgedTextRunes  = 1000
	AbridgedValueBytes = 2000
	maxMembersShown    = 32
	// maxPremises bounds the claims read to find out whether a dependency is in doubt.
	maxPremises = 1000
)

// presenter reads claims and conflicts for a reply. It adds what is not stored because
// it depends on the time or on other rows: expiry, stale citations and doubtful premises.
type presenter struct {
	Reader
	at time.Time
}

// claim returns one whole claim, or nil.
func (r presenter) claim(ctx context.Context, id ID) (*Claim, error) {
	claims, err := r.claims(ctx, ClaimFilter{IDs: []ID{id}})
	if err != nil || len(claims) == 0 {
		return nil, err
	}
	return &claims[0], nil
}

// claims returns claims with their expiry, stale support and doubtful dependencies shown.
func (r presenter) claims(ctx context.Context, filter ClaimFilter) ([]Claim, error) {
	claims, err := r.Claims(ctx, filter)
	if err != nil {
		return nil, err
	}
	var cited []string
	for i := range claims {
		claims[i].showAt(r.at)
		cited = append(cited, claims[i].citedChunks()...)
	}
	chunks, err := r.Chunks(ctx, cited)
	if err != nil {
		return nil, err
	}
	premises, err := r.premises(ctx, claims)
	if err != nil {
		return nil, err
	}
	for i := range claims {
		if err := r.markStaleSupport(ctx, &claims[i], chunks); err != nil {
			return nil, err
		}
		claims[i].Flags = append(claims[i].Flags, dependencyFlags(claims[i], premises)...)
	}
	return claims, nil
}

// markStaleSupport looks for each cited text that is no longer in its chunk. It has either moved or gone stale.
func (r presenter) markStaleSupport(ctx context.Context, claim *Claim, chunks map[string]chunk.Coordinates) error {
	differs := func(s Support) bool { return s.ChunkID != "" && chunks[s.ChunkID].SHA256 != s.ContentSHA256 }
	if !slices.ContainsFunc(claim.Support, differs) {
		return nil
	}
	retiredAt, err := r.StaleTimes(ctx, claim.ID)
	if err != nil {
		return err
	}
	for i := range claim.Support {
		support := &claim.Support[i]
		if !differs(*support) {
			continue
		}
		if support.MovedTo, err = r.MovedText(ctx, *support); err != nil {
			return err
		}
		at, known := retiredAt[support.ChunkID]
		if support.MovedTo != nil || at.After(r.at) {
			continue
		}
		if support.State = SupportStale; known {
			support.InvalidatedAt = &at
		}
		claim.Flags = append(claim.Flags, Flag{Code: "stale_support", ChunkID: support.ChunkID})
	}
	return nil
}

// claimsByID is claims for ids that the caller has in an order of its own.
func (r presenter) claimsByID(ctx context.Context, ids []ID, abridge bool) (map[ID]Claim, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	claims, err := r.claims(ctx, ClaimFilter{IDs: ids, Abridge: abridge})
	byID := make(map[ID]Claim, len(claims))
	for _, claim := range claims {
		byID[claim.ID] = claim
	}
	return byID, err
}

func (c *Claim) expire(now time.Time) {
	if c.State.current() && c.ValidTo != nil && !c.ValidTo.After(now) {
		c.State = Expired
	}
}

// showAt gives the claim the state that it reads as at a time.
func (c *Claim) showAt(now time.Time) {
	if c.expire(now); c.State == Active && c.beginsAfter(now) {
		c.State = Upcoming
	}
}

func (c Claim) beginsAfter(now time.Time) bool { return c.ValidFrom != nil && c.ValidFrom.After(now) }

func (c Claim) dependencies() (ids []ID) {
	for _, relation := range c.Relations {
		if relation.Relation == DependsOn {
			ids = append(ids, relation.To)
		}
	}
	return ids
}

// premises returns what the claims depend on, directly or through others, nearest first up to a bound.
func (r presenter) premises(ctx context.Context, claims []Claim) (map[ID]Claim, error) {
	premises, asked := map[ID]Claim{}, map[ID]bool{}
	for len(asked) < maxPremises {
		var next []ID
		for _, claim := range claims {
			for _, id := range claim.dependencies() {
				if !asked[id] {
					asked[id], next = true, append(next, id)
				}
			}
		}
		if len(next) == 0 {
			break
		}
		var err error
		if claims, err = r.Claims(ctx, ClaimFilter{IDs: next, Abridge: true}); err != nil {
			return nil, err
		}
		for _, premise := range claims {
			premise.showAt(r.at)
			premises[premise.ID] = premise
		}
	}
	return premises, nil
}

// dependencyFlags flags the nearest claim that is not active on each chain of dependencies.
func dependencyFlags(claim Claim, premises map[ID]Claim) (flags []Flag) {
	seen := map[ID]bool{claim.ID: true}
	for queue := claim.dependencies(); len(queue) > 0 && len(flags) < maxRelations; queue = queue[1:] {
		premise, known := premises[queue[0]]
		if !known || seen[premise.ID] {
			continue
		}
		seen[premise.ID] = true
		if premise.State == Active {
			queue = append(queue, premise.dependencies()...)
		} else {
			flags = append(flags, Flag{Code: "depends_on_" + string(premise.State), ClaimID: premise.ID})
		}
	}
	return flags
}

// conflict returns one conflict in any state, or nil.
func (r presenter) conflict(ctx context.Context, id ID) (*Conflict, error) {
	conflicts, err := r.conflicts(ctx, ConflictFilter{IDs: []ID{id}, WithReplaced: true})
	if err != nil || len(conflicts) == 0 {
		return nil, err
	}
	return &conflicts[0], nil
}

// conflicts returns conflicts with their members, abridged.
func (r presenter) conflicts(ctx context.Context, filter ConflictFilter) ([]Conflict, error) {
	filter.Members = maxMembersShown
	conflicts, err := r.Conflicts(ctx, filter)
	if err != nil {
		return nil, err
	}
	var ids []ID
	for _, conflict := range conflicts {
		for _, member := range conflict.Members {
			ids = append(ids, member.ID)
		}
	}
	claims, err := r.claimsByID(ctx, ids, true)
	for i := range conflicts {
		conflict := &conflicts[i]
		conflict.Kind, conflict.ClaimKey, conflict.Rationale = "contradiction", conflict.Key().String(), conflict.rationale()
		for j, member := range conflict.Members {
			conflict.Members[j] = claims[member.ID]
		}
		slices.SortStableFunc(conflict.Members, func(a, b Claim) int { return a.CreatedAt.Compare(b.CreatedAt) })
		conflict.MembersTruncated = len(conflict.Members) < conflict.MemberCount
		conflict.MemberValuesElided = slices.ContainsFunc(conflict.Members, func(c Claim) bool { return c.ValueElided })
	}
	return conflicts, err
}

// attach puts in the result those of the conflicts that are open.
func (r presenter) attach(ctx context.Context, result *Result, conflictIDs []ID) (err error) {
	if len(conflictIDs) == 0 {
		return nil
	}
	result.Conflicts, err = r.conflicts(ctx, ConflictFilter{IDs: conflictIDs, OpenOnly: true, Limit: maxLimit + 1})
	if len(result.Conflicts) > maxLimit {
		result.Conflicts = result.Conflicts[:maxLimit]
		result.Coverage.partial("more conflicts bear on this than are shown; list them with the action conflicts")
	}
	return err
}

// warnOf repeats a claim's flags where a client that reads only warnings will see them.
func (r *Result) warnOf(claim Claim) {
	if !claim.State.live() {
		return
	}
	warned := map[string]bool{}
	for _, flag := range claim.Flags {
		warning := warn(flag.Code, "claim %s cites chunk %s, which has since changed or gone", claim.ID, flag.ChunkID)
		if flag.ClaimID != 0 {
			warning = warn(flag.Code, "claim %s depends on claim %s, which is %s", claim.ID, flag.ClaimID, flag.Code[len("depends_on_"):])
		}
		if warning.ClaimID = claim.ID; !warned[flag.Code] {
			warned[flag.Code], r.Warnings = true, append(r.Warnings, warning)
		}
	}
}
