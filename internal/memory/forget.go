package memory

import (
	"context"
	"strings"
)

// ReasonsErased is the event after which the reasons given for a claim or a conflict may be gone.
const ReasonsErased = "reasons.erased"

// minQuoteBytes keeps a value such as "a" from being cut out of every word.
const minQuoteBytes = 4

func (e *edit) forget(ctx context.Context, id ID, reason string) error {
	claim, err := e.ownClaim(ctx, id)
	if err != nil || claim.State == Forgotten {
		return err
	}
	e.tx.EraseClaim(id)
	subjects, err := e.tx.EraseReasons(ctx, id)
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		if err := e.tx.Append(e.newEvent(ReasonsErased, subject.ID, subject.PrivateTo, nil)); err != nil {
			return err
		}
	}
	tombstone := ClaimEvent{Type: ClaimForgotten, State: Forgotten, Reason: withoutQuotes(reason, claim)}
	if err := e.changeClaim(claim.version(), tombstone); err != nil {
		return err
	}
	return e.updateConflictsWithout(ctx, claim)
}

// withoutQuotes keeps a claim from living on in the reason for forgetting it. It never lengthens the reason.
func withoutQuotes(reason string, claim Claim) string {
	for _, quote := range []string{claim.Text, plainValue(claim.Value)} {
		if len(quote) >= minQuoteBytes {
			reason = strings.ReplaceAll(reason, quote, "***")
		}
	}
	return reason
}
