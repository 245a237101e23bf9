package memory

import (
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/secret"
)

// secretRemover takes credentials out of a write, and has a warning for each field that held one.
type secretRemover struct{ warnings []Warning }

func (r *secretRemover) fromText(field string, text *string) {
	if clean, found := secret.Remove(*text); found != nil {
		*text = clean
		r.warn(field, found[0])
	}
}

// fromDraft drops a value whole, since two values with their secrets removed would seem to agree.
func (r *secretRemover) fromDraft(d *Draft) {
	if found := d.secretsInValue(); found != nil {
		// The text usually repeats the value, where nothing else may show it to be a secret.
		d.Text = strings.ReplaceAll(d.Text, plainValue(d.Value), secret.Placeholder)
		d.Value = nil
		r.warn("value", found[0])
	}
	r.fromText("text", &d.Text)
	d.Support = slices.Clone(d.Support)
	for i := range d.Support {
		cited := &d.Support[i]
		for _, text := range []*string{&cited.SourceConfigID, &cited.Source, &cited.SourceID, &cited.Excerpt, &cited.Relation} {
			r.fromText("citation", text)
		}
	}
}

// secretsInValue also finds a secret that only the claim's key or its text shows to be one.
func (d Draft) secretsInValue() []secret.Finding {
	// shortestSecret keeps a value such as 5 from being taken for the secret that happens to contain it.
	const shortestSecret = 8
	value := plainValue(d.Value)
	if _, found := secret.Remove(d.Subject + " " + d.Predicate + ": " + value); found != nil {
		return found
	}
	if clean, found := secret.Remove(d.Text); len(value) >= shortestSecret && strings.Count(clean, value) < strings.Count(d.Text, value) {
		return found
	}
	return nil
}

func (r *secretRemover) warn(field string, found secret.Finding) {
	r.warnings = append(r.warnings, warn("secret_removed",
		"the %s held what looks like %s, which was not stored; record where a secret is kept, never the secret", field, found.Kind))
}

// checkKey refuses a secret in the subject or the predicate, which even forgetting cannot erase.
func (d Draft) checkKey() error {
	for _, part := range [][2]string{{"subject", d.Subject}, {"predicate", d.Predicate}} {
		if _, found := secret.Remove(part[1]); found != nil {
			return fault.Field(part[0], "holds what looks like %s; name the thing, and leave its secret out", found[0].Kind)
		}
	}
	return nil
}

// removeSecrets cleans an imported claim or conflict, and reports whether it held any.
func (r Record) removeSecrets() bool {
	var remover secretRemover
	if claim := r.Claim; claim != nil {
		draft := claim.draft()
		remover.fromDraft(&draft)
		claim.Statement = draft.statement(claim.ID, claim.Actor, claim.PrivacyTier, claim.CreatedAt)
		for i := range claim.History {
			remover.fromText("reason", &claim.History[i].Reason)
		}
	}
	if conflict := r.Conflict; conflict != nil {
		for i := range conflict.History {
			remover.fromText("reason", &conflict.History[i].Reason)
		}
	}
	return remover.warnings != nil
}
