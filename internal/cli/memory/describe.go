package memory

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search/ingest"
)

func describeResult(out io.Writer, result client.Result) {
	data := result.Data
	if data.IdempotentReplay {
		fmt.Fprintln(out, "This was done before, under the same idempotency key.")
	}
	for i, hit := range data.Hits {
		describeHit(out, i+1, hit)
	}
	if data.Chunk != nil {
		fmt.Fprintf(out, "%s (%s, sha256 %s)\n\n%s\n", data.Chunk.SourceID, data.Chunk.Source, data.Chunk.SHA256, data.Chunk.Text)
	}
	if data.Claim != nil {
		describeClaim(out, "", *data.Claim)
	}
	if len(data.Similar) > 0 {
		describeSimilar(out, data.Claim.ID, data.Similar)
	}
	for _, ruling := range data.Rulings {
		fmt.Fprintf(out, "\n%s rejected %q in conflict %s: %s\n", ruling.ResolvedBy, ruling.RejectedText, ruling.ConflictID, ruling.Reason)
	}
	for _, id := range data.EarlierVersionsErased {
		fmt.Fprintf(out, "Its earlier version, claim %s, is forgotten too.\n", id)
	}
	for _, claim := range data.Claims {
		describeClaim(out, "", claim)
	}
	for _, change := range data.Events {
		describeClaimEvent(out, change)
	}
	if data.Conflict != nil {
		describeConflict(out, *data.Conflict)
	}
	missed := result.Action == "get" && data.Chunk == nil && data.Claim == nil && data.Conflict == nil && data.Claims == nil
	if missed || isEmpty(data.Hits) || isEmpty(data.Claims) || isEmpty(data.Events) {
		fmt.Fprintln(out, "Nothing found.")
	}
	if isEmpty(data.Conflicts) {
		fmt.Fprintln(out, "No conflicts.")
	}
	for i, conflict := range result.Conflicts {
		if i > 0 || result.Action != "conflicts" {
			fmt.Fprintln(out)
		}
		describeConflict(out, conflict)
	}
	if data.Conflict == nil {
		for _, id := range data.ConflictsResolved {
			fmt.Fprintf(out, "Conflict %s is closed.\n", id)
		}
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(out, "Warning: %s.\n", strings.TrimSuffix(warning.Message, "."))
	}
	if data.Cursor != "" && result.Action != "search" {
		fmt.Fprintf(out, "There is more: add --cursor %s\n", data.Cursor)
	}
}

// isEmpty tells a list with nothing in it from one that the reply does not have.
func isEmpty[T any](list []T) bool { return list != nil && len(list) == 0 }

func describeSimilar(out io.Writer, id client.ID, similar []client.SimilarClaim) {
	fmt.Fprintln(out, "\nSimilar claims:")
	for _, other := range similar {
		fmt.Fprintf(out, "  Claim %s by %s: %s\n", other.ID, other.Actor, strings.Join(strings.Fields(other.Text), " "))
	}
	if slices.ContainsFunc(similar, func(other client.SimilarClaim) bool { return !other.Same }) {
		fmt.Fprintf(out, "  If one contradicts yours: fleetline dispute %s CLAIM --reason WHY\n", id)
	}
}

// byline says who wrote the claim that a hit stands for, and when it holds.
func byline(hit client.Hit) string {
	agents := []string{hit.Agent}
	for _, other := range hit.CorroboratedBy {
		agents = append(agents, other.Agent)
	}
	line := fmt.Sprintf("%s %s by %s, %s", hit.State, strings.ReplaceAll(string(hit.ClaimKind), "_", " "),
		strings.Join(agents, " and "), hit.Time.Format(time.DateOnly))
	if !hit.ValidFrom.IsZero() {
		line += ", from " + hit.ValidFrom.Format(time.RFC3339)
	}
	if !hit.ValidTo.IsZero() {
		line += ", until " + hit.ValidTo.Format(time.RFC3339)
	}
	return line
}

func describeHit(out io.Writer, rank int, hit client.Hit) {
	if hit.Claim.ID != 0 {
		describeClaim(out, "", hit.Claim)
		return
	}
	var from ingest.Provenance
	_ = wire.Unmarshal(hit.Extra, &from) // only chunks cut from files have it
	place := hit.SourceID
	if from.FirstLine > 0 {
		place += fmt.Sprintf(":%d-%d", from.FirstLine, from.LastLine)
	}
	fmt.Fprintf(out, "%d. %s (score %.2f)\n   %s\n", rank, place, hit.Score, excerptOf(hit))
	if hit.ClaimKind != "" {
		fmt.Fprintf(out, "   %s\n", byline(hit))
	}
	if from.URL != "" {
		fmt.Fprintf(out, "   %s\n", from.URL)
	}
}

// excerptOf puts an ellipsis where a snippet may have been cut from its chunk. A Markdown heading is always at the start.
func excerptOf(hit client.Hit) string {
	line := strings.Join(strings.Fields(hit.Snippet), " ")
	switch {
	case signing.SHA256([]byte(hit.Snippet)) == hit.SHA256:
		return line
	case hit.Source == "markdown" && strings.HasPrefix(line, "#"):
		return line + " …"
	default:
		return "… " + line + " …"
	}
}

func describeClaim(out io.Writer, indent string, claim client.Claim) {
	detail := func(format string, args ...any) {
		text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n  "+indent)
		fmt.Fprintf(out, "%s  %s\n", indent, text)
	}
	heading := fmt.Sprintf("Claim %s is %s: %s by %s", claim.ID, claim.State, strings.ReplaceAll(string(claim.Kind), "_", " "), claim.Actor)
	if claim.PrivacyTier == memory.TierPrivate {
		heading += ", private"
	}
	fmt.Fprintln(out, indent+heading)
	if claim.Text != "" {
		detail("%s", claim.Text)
	}
	if sign := "="; claim.ClaimKey != "" && string(claim.Value) != "null" {
		if claim.Polarity < 0 {
			sign = "is not"
		}
		detail("%s %s %s", claim.ClaimKey, sign, claim.Value)
	}
	if !claim.ValidFrom.IsZero() {
		detail("from %s", claim.ValidFrom.Format(time.RFC3339))
	}
	if !claim.ValidTo.IsZero() {
		detail("until %s", claim.ValidTo.Format(time.RFC3339))
	}
	if claim.SupersededBy != 0 {
		detail("superseded by claim %s", claim.SupersededBy)
	}
	for _, other := range claim.CorroboratedBy {
		detail("%s says so too, in claim %s", other.Agent, other.ClaimID)
	}
	for _, support := range claim.Support {
		detail("cites %s (%s)", support.SourceID, support.State)
	}
	for _, relation := range claim.Relations {
		detail("%s claim %s", strings.ReplaceAll(relation.Relation, "_", " "), relation.To)
	}
}

func describeConflict(out io.Writer, conflict client.Conflict) {
	if conflict.DisputedBy != "" {
		fmt.Fprintf(out, "Conflict %s is %s (revision %d)\n  %s disputed these: %s\n",
			conflict.ID, conflict.State, conflict.Revision, conflict.DisputedBy, conflict.DisputeReason)
	} else {
		fmt.Fprintf(out, "Conflict %s on %s is %s (revision %d, rulebook %d)\n",
			conflict.ID, conflict.ClaimKey, conflict.State, conflict.Revision, conflict.RulebookVersion)
	}
	if conflict.ResolutionReason != "" {
		fmt.Fprintf(out, "  %s: %s\n", conflict.ResolvedBy, conflict.ResolutionReason)
	}
	for _, member := range conflict.Members {
		describeClaim(out, "  ", member)
	}
	if conflict.MembersTruncated {
		fmt.Fprintf(out, "  and %d more claims\n", conflict.MemberCount-len(conflict.Members))
	}
	switch {
	case conflict.ReplacedBy != 0:
		fmt.Fprintf(out, "  It was judged again, as conflict %s.\n", conflict.ReplacedBy)
	case conflict.State == client.ConflictStateOpen:
		if !conflict.LapsesAt.IsZero() {
			fmt.Fprintf(out, "  It lapses at %s, as its claims expire.\n", conflict.LapsesAt.Format(time.RFC3339))
		}
		fmt.Fprintf(out, "  To end it: fleetline resolve %s --keep CLAIM --reason WHY\n", conflict.ID)
	}
}

func describeClaimEvent(out io.Writer, change client.ClaimEvent) {
	fmt.Fprintf(out, "%s  claim %s %s by %s",
		change.At.Format(time.RFC3339Nano), change.ClaimID, strings.TrimPrefix(change.Type, "claim."), change.Actor)
	switch {
	case change.To != 0:
		fmt.Fprintf(out, " (%s %s)", change.Relation, change.To)
	case change.ConflictID != 0:
		fmt.Fprintf(out, " (conflict %s)", change.ConflictID)
	case change.Type == memory.ClaimSuperseded:
		fmt.Fprintf(out, " (now claim %s)", change.SupersededBy)
	}
	if note := cmp.Or(change.Reason, change.Text); note != "" {
		fmt.Fprint(out, ": ", strings.Join(strings.Fields(note), " "))
	}
	fmt.Fprintln(out)
}
