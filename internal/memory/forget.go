package memory

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// ReasonsErased is the event after which the reasons given for a claim or a conflict may be gone.
const ReasonsErased = "reasons.erased"

// Erasure is what forgetting a claim did to the claims that it had superseded.
type Erasure struct {
	Erased []ID `json:"earlier_versions_erased,omitempty" doc:"forget: the claims that it had superseded, erased with it."`
	Kept   []ID `json:"earlier_versions_kept,omitempty" doc:"forget: those that are another agent's, and need the review role."`
}

// forget erases a claim, and those of its earlier versions that the caller may change.
func (e *edit) forget(ctx context.Context, id ID, reason string) (done Erasure, err error) {
	if _, err := e.ownClaim(ctx, id); err != nil {
		return done, err
	}
	ids, err := e.tx.EarlierVersions(ctx, id)
	if err != nil {
		return done, err
	}
	// Another agent's private versions are not among these, so they are not named either.
	versions, err := e.tx.Claims(ctx, ClaimFilter{IDs: append(ids, id)})
	if err != nil {
		return done, err
	}
	versions = slices.DeleteFunc(versions, func(c Claim) bool { return c.State == Forgotten })
	for _, version := range versions {
		reason = withoutWordsOf(reason, version.Statement)
	}
	for _, version := range versions {
		if !e.mayChange(version) {
			done.Kept = append(done.Kept, version.ID)
			continue
		}
		if err := e.erase(ctx, version, reason); err != nil {
			return done, err
		}
		if version.ID != id {
			done.Erased = append(done.Erased, version.ID)
		}
	}
	return done, nil
}

// ForgetAgain erases one claim that a restore has brought back, whoever wrote it. It reports whether there was one to erase.
func (s *Service) ForgetAgain(ctx context.Context, caller scope.Caller, id ID) (erased bool, err error) {
	err = transact(ctx, s.Store, caller, id.String(), s.Now, func(e *edit) error {
		found, err := e.tx.Claims(ctx, ClaimFilter{IDs: []ID{id}})
		if erased = len(found) > 0 && found[0].State != Forgotten; err != nil || !erased {
			return err
		}
		return e.erase(ctx, found[0], "It was forgotten after the restored backup was taken.")
	})
	return erased, err
}

func (e *edit) erase(ctx context.Context, claim Claim, reason string) error {
	e.tx.EraseClaim(claim.ID)
	entities, err := e.tx.EraseReasons(ctx, claim.ID)
	if err != nil {
		return err
	}
	for _, entity := range entities {
		if err := e.tx.Append(e.newEvent(ReasonsErased, entity.ID, entity.PrivateTo, nil)); err != nil {
			return err
		}
	}
	if err := e.changeClaim(claim.version(), ClaimEvent{Type: ClaimForgotten, State: Forgotten, Reason: reason}); err != nil {
		return err
	}
	return e.leaveConflicts(ctx, claim)
}

// minPartBytes is the length from which part of an erased word gives too much of it away.
const minPartBytes = 5

var (
	// word takes each character for a word in the scripts that put no spaces between them.
	word = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\s\pP\pS\pZ\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+`)
	// functionWords give nothing away, and keep a reason readable.
	functionWords = strings.Fields("a an and are as at be by for from in is it not of on or that the this to was were with")
)

// withoutWordsOf keeps a claim from living on in the reason for forgetting it. It never lengthens the reason.
func withoutWordsOf(reason string, claim Statement) string {
	said := claim.Text + " " + plainValue(claim.Value)
	for _, support := range claim.Support {
		said += " " + support.Excerpt
	}
	said = fold(said)
	saidWords := slices.Compact(slices.Sorted(slices.Values(word.FindAllString(said, -1))))
	return word.ReplaceAllStringFunc(reason, func(original string) string {
		own := fold(original)
		repeats := func(other string) bool {
			return own == other || (len(other) >= minPartBytes && strings.Contains(own, other)) || (len(own) >= minPartBytes && strings.Contains(other, own))
		}
		if slices.Contains(functionWords, own) || !slices.ContainsFunc(saidWords, repeats) {
			return original
		}
		return strings.Repeat("*", min(3, utf8.RuneCountInString(original)))
	})
}
