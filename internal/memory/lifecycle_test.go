package memory_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/memory"
)

func superseding(id memory.ID) fields { return fields{"action": "supersede", "id": id} }

func TestAConflictClosesWhenClaimsAgreeAndReopens(t *testing.T) {
	_, ada, ben := pair(t)
	mine, theirs := ada.record("api", "port", 8080), ben.record("api", "port", 9090)
	conflict := ada.conflict()

	corrected := ben.remember(claimOf("api", "port", 8080, superseding(theirs)))
	are(t, "resolved", corrected.Data.ConflictsResolved, conflict.ID)
	are(t, "states", ada.states(mine, theirs, corrected.Data.Claim.ID), memory.Active, memory.Superseded, memory.Active)
	equal(t, "superseded_by", ada.claim(theirs).SupersededBy, corrected.Data.Claim.ID)
	closed := ada.conflicts(fields{"include_resolved": true})[0]
	equal(t, "how it closed", closed.ResolutionKind, "claims_agree")
	are(t, "who disagreed", memberIDs(closed), sorted(mine, theirs)...)

	rival := ben.remember(claimOf("api", "port", 7070))
	are(t, "reopened", rival.Data.ConflictsOpened, conflict.ID)
	equal(t, "revision", ada.conflict().Revision, 3)
	are(t, "members", memberIDs(ada.conflict()), sorted(mine, corrected.Data.Claim.ID, rival.Data.Claim.ID)...)
	are(t, "resolved by a retraction", ben.change("retract", rival.Data.Claim.ID).Data.ConflictsResolved, conflict.ID)
}

func TestSupersedingOntoAnotherKeyJudgesBoth(t *testing.T) {
	_, ada, ben := pair(t)
	api, web := ada.record("api", "port", 8080), ada.record("web", "port", 80)
	misfiled := ben.record("api", "port", 443)
	moved := ben.remember(claimOf("web", "port", 443, superseding(misfiled)))
	equal(t, "opened and resolved", len(moved.Data.ConflictsOpened)+len(moved.Data.ConflictsResolved), 2)
	are(t, "states", ada.states(api, web), memory.Active, memory.Disputed)
}

func TestWhoMayChangeAClaim(t *testing.T) {
	instance, ada, ben := pair(t)
	mine, theirs := ada.record("api", "port", 8080), ben.record("web", "port", 80)
	stranger := join(t, instance, "other", "agent-a")
	for _, request := range []fields{
		claimOf("api", "port", 1, superseding(mine)),
		write("retract", fields{"id": mine, "reason": "no"}),
		write("forget", fields{"id": mine.String(), "reason": "no"}),
		write("relate", fields{"id": mine, "to": theirs, "relation": "supports"}),
	} {
		equal(t, "a colleague", ben.refused(http.StatusForbidden, request).Code, "not_your_claim")
		stranger.refused(http.StatusNotFound, request)
	}
	equal(t, "retracted by a reviewer", ada.change("retract", theirs).Data.Claim.State, memory.Retracted)
	equal(t, "superseding it", ben.refused(http.StatusConflict, claimOf("web", "port", 1, superseding(theirs))).Code, "claim_not_current")
}

func TestResolveKeepsOneSide(t *testing.T) {
	_, ada, ben := pair(t)
	kept, ally, rival := ada.record("api", "port", 8080), ben.record("api", "port", 8080), ben.record("api", "port", 9090)
	outsider, conflict := ada.record("web", "port", 80), ada.conflict()

	ben.refused(http.StatusForbidden, resolution(conflict.ID, kept))
	ada.refused(http.StatusUnprocessableEntity, resolution(conflict.ID))
	ada.refused(http.StatusUnprocessableEntity, resolution(conflict.ID, kept, rival))
	ada.refused(http.StatusUnprocessableEntity, resolution(conflict.ID, outsider))
	ada.refused(http.StatusConflict, resolution(conflict.ID, kept).with(fields{"expected_revision": 9}))

	request := resolution(conflict.ID, kept).with(fields{"expected_revision": conflict.Revision})
	resolved := ada.remember(request).Data.Conflict
	equal(t, "the conflict", []any{resolved.State, resolved.ResolvedBy, resolved.ResolutionReason},
		[]any{memory.Resolved, memory.Optional("agent-a"), memory.Optional("checked")})
	are(t, "states", ada.states(kept, ally, rival), memory.Active, memory.Active, memory.Retracted)
	equal(t, "hits for the two that agree", len(ada.found("api")), 1)
	equal(t, "resolving again", ada.refused(http.StatusConflict, resolution(conflict.ID, kept)).Code, "conflict_not_open")

	ben.record("api", "port", 7070)
	replay := ada.remember(request)
	equal(t, "a replay's snapshot", replay.Data.Conflict, resolved)
	equal(t, "a replay's fresh conflict", replay.Conflicts[0].State, memory.Open)
}

func TestADoubtfulPremiseFlagsAllThatDependsOnIt(t *testing.T) {
	_, ada, ben := pair(t)
	port, firewall, runbook := ada.record("api", "port", 8080), ada.record("firewall", "opens", 8080), ada.record("runbook", "step", "probe")
	for from, to := range map[memory.ID]memory.ID{firewall: port, runbook: firewall, port: runbook} {
		related := ada.remember(write("relate", fields{"id": from, "to": to, "relation": "depends_on"}))
		are(t, "relations", related.Data.Claim.Relations, memory.Relation{Relation: "depends_on", To: to})
	}
	are(t, "flags while all is well", ada.claim(runbook).Flags)

	ben.record("api", "port", 9090)
	recalled := ben.recall("search", fields{"query": "runbook"})
	are(t, "flags through another claim", recalled.Data.Hits[0].Flags, memory.Flag{Code: "depends_on_disputed", ClaimID: port})
	are(t, "warnings", warnings(recalled), "depends_on_disputed")

	ada.change("retract", port)
	are(t, "flags after a retraction", ada.claim(firewall).Flags, memory.Flag{Code: "depends_on_retracted", ClaimID: port})
	ada.refused(http.StatusUnprocessableEntity, write("relate", fields{"id": runbook, "to": runbook, "relation": "supports"}))
	ada.refused(http.StatusNotFound, write("relate", fields{"id": runbook, "to": 5, "relation": "supports"}))
}

func TestAClaimExpiresWithItsWindow(t *testing.T) {
	instance, ada, _ := pair(t)
	id := ada.record("deploys", "frozen", true, fields{"valid_to": instance.Now().Add(time.Hour)})
	during := fields{"as_of": instance.Now()}
	are(t, "found in time", ada.found("deploys"), id)

	instance.Advance(2 * time.Hour)
	are(t, "state", ada.states(id), memory.Expired)
	are(t, "found later", ada.found("deploys"))
	are(t, "looked up later", claimIDs(ada.recall("lookup", fields{"subject": "deploys"}).Data.Claims))
	are(t, "found with history", ada.found("deploys", fields{"include_history": true}), id)
	equal(t, "state back then", ada.claim(id, during).State, memory.Active)
	ada.refused(http.StatusConflict, claimOf("deploys", "frozen", false, superseding(id)))
	ada.record("deploys", "frozen", false)
	equal(t, "conflicts with what came after", len(ada.conflicts()), 0)
}

func TestHistoryAndAsOf(t *testing.T) {
	instance, ada, ben := pair(t)
	now := func() fields { return fields{"as_of": instance.Now()} }
	empty := now()
	mine := ada.record("api", "port", 8080)
	alone := now()
	theirs := ben.record("api", "port", 9090)
	disputed := now()
	ada.remember(resolution(ada.conflict().ID, mine))

	if ada.claim(mine, empty) != nil || ada.claim(mine, fields{"as_of": "0001-01-01T00:00:00Z"}) != nil {
		t.Error("a claim was found before it was recorded")
	}
	equal(t, "conflicts at first", len(ada.conflicts(alone)), 0)
	are(t, "members back then", memberIDs(ada.conflicts(disputed)[0]), sorted(mine, theirs)...)
	equal(t, "the loser back then", ada.claim(theirs, disputed).State, memory.Disputed)
	are(t, "found back then", sorted(ada.found("api port", disputed)...), sorted(mine, theirs)...)
	equal(t, "conflicts on a search back then", len(ada.recall("search", fields{"query": "api port"}, disputed).Conflicts), 1)

	var story []string
	for _, event := range ben.recall("history", fields{"subject": "API", "predicate": "port"}).Data.Events {
		story = append(story, strings.TrimSpace(event.Type+" "+event.Actor+" "+string(event.Value)+event.Reason))
	}
	are(t, "history", story, "claim.recorded agent-a 8080", "claim.recorded agent-b 9090", "claim.disputed agent-b",
		"claim.disputed agent-b", "claim.retracted agent-a checked", "claim.restored agent-a")
}
