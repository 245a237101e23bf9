package memory_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/memory"
)

func prose(text string, more ...fields) fields {
	return write("record", fields{"kind": "fact", "text": text}).with(more...)
}

func (a agent) say(text string, more ...fields) memory.ID {
	a.Helper()
	return a.remember(prose(text, more...)).Data.Claim.ID
}

func disputing(id, to memory.ID) fields {
	return write("dispute", fields{"id": id, "to": to, "reason": "both cannot hold"})
}

func TestADisputeIsAnOrdinaryConflict(t *testing.T) {
	instance, ada, ben := pair(t)
	instance.StartFeed(t)
	may, never := ada.say("Deploys may go out on Fridays."), ben.say("Never ship on a Friday.")

	opened := ben.remember(disputing(never, may))
	conflict := *opened.Data.Conflict
	are(t, "opened", opened.Data.ConflictsOpened, conflict.ID)
	equal(t, "who and why", []any{conflict.DisputedBy, conflict.DisputeReason, conflict.ResolutionReason}, []any{"agent-b", "both cannot hold", memory.Optional("")})
	are(t, "states", ada.states(may, never), memory.Disputed, memory.Disputed)
	are(t, "shown at recall", memberIDs(ada.recall("search", fields{"query": "Friday"}).Conflicts[0]), sorted(may, never)...)
	equal(t, "disputing again", ada.remember(disputing(may, never)).Data.Conflict.ID, conflict.ID)

	ben.refused(http.StatusForbidden, resolution(conflict.ID, never))
	ada.remember(resolution(conflict.ID, never))
	are(t, "states", ada.states(may, never), memory.Retracted, memory.Active)
	equal(t, "open conflicts", len(ada.conflicts()), 0)
	ben.refused(http.StatusConflict, disputing(never, may))
	ben.refused(http.StatusUnprocessableEntity, disputing(never, never))
	are(t, "the audit's findings", audited(t, instance))
}

func TestHowADisputeEnds(t *testing.T) {
	instance, ada, ben := pair(t)
	file := 0
	open := func(more ...fields) (hers, his, conflict memory.ID) {
		file++
		hers, his = ada.say(fmt.Sprint("Tabs in file ", file)), ben.say(fmt.Sprint("Spaces in file ", file), more...)
		return hers, his, ben.remember(disputing(hers, his)).Data.Conflict.ID
	}
	ended := func(how string, survivors ...memory.ID) {
		t.Helper()
		equal(t, "conflicts open after "+how, len(ada.conflicts()), 0)
		for _, id := range survivors {
			are(t, "the state after "+how, ada.states(id), memory.Active)
		}
	}

	hers, his, _ := open()
	ben.change("retract", his)
	ended("a retraction", hers)

	hers, his, _ = open()
	ben.change("forget", his)
	ended("forgetting", hers)
	equal(t, "its reason", ada.conflicts(fields{"include_resolved": true})[0].DisputeReason, "")

	hers, his, conflict := open()
	ben.remember(resolution(conflict, hers, his))
	ended("its withdrawal", hers, his)

	hers, his, conflict = open()
	reworded := ben.say("Spaces, four of them.", superseding(his))
	equal(t, "the conflict after rewording", []any{ada.conflict().ID, memberIDs(ada.conflict())}, []any{conflict, sorted(hers, reworded)})
	are(t, "states", ada.states(hers, reworded), memory.Disputed, memory.Disputed)
	ended("conceding", hers, ben.say(fmt.Sprint("tabs in file ", file), superseding(reworded)))

	hers, _, _ = open(fields{"valid_to": instance.Now().Add(time.Hour)})
	instance.Advance(2 * time.Hour)
	ended("expiry", hers)
}

func TestADisputeHoldsEveryRepeatOfItsClaims(t *testing.T) {
	instance, ada, ben := pair(t)
	instance.StartFeed(t)
	tabs, tabsBefore, spaces := ada.say("Tabs."), ben.say("tabs"), ben.say("Spaces.")
	hunch := ada.say("Tabs.", private)
	conflict := ben.remember(disputing(spaces, tabs)).Data.Conflict.ID
	repeated := ada.remember(prose("spaces"))
	spacesAfter := repeated.Data.Claim.ID
	equal(t, "the reply to a repeat", []any{repeated.Data.Claim.State, len(repeated.Conflicts)}, []any{memory.Disputed, 1})
	are(t, "members", memberIDs(ada.conflict()), sorted(tabs, tabsBefore, spaces, spacesAfter)...)

	ada.change("retract", tabs)
	reworded := ben.say("Spaces, four of them.", superseding(spaces))
	are(t, "members, while others hold each side", memberIDs(ada.conflict()), sorted(tabsBefore, spacesAfter, reworded)...)

	tabsAfter, spacesLast := ada.say("Tabs!"), ben.say("Spaces")
	ada.remember(resolution(conflict, spacesAfter, reworded))
	are(t, "the side that lost", ada.states(tabsBefore, tabsAfter), memory.Retracted, memory.Retracted)
	are(t, "the rest", ada.states(spacesAfter, spacesLast, reworded, hunch), memory.Active, memory.Active, memory.Active, memory.Active)

	port, closed := ada.record("api", "port", 8080), ben.say("The API has no open port.")
	ben.remember(disputing(port, closed))
	samePort := ben.record("the API", "port", "8080", fields{"text": "Port 8080 serves the API."})
	are(t, "a repeat by key", ada.states(samePort), memory.Disputed)
	ben.change("retract", closed)
	are(t, "once the other side has gone", ada.states(port, samePort), memory.Active, memory.Active)
	equal(t, "open conflicts", len(ada.conflicts()), 0)
	are(t, "the audit's findings", audited(t, instance))
}

func TestADisputeBetweenClaimsOfOneValueOutlastsOtherWrites(t *testing.T) {
	_, ada, ben := pair(t)
	first, second, outsider := ada.record("api", "port", 8080), ben.record("api", "port", 8080), ada.record("web", "host", "alpha")
	ada.remember(disputing(first, outsider))
	ada.remember(disputing(first, second))
	ada.change("retract", outsider)
	ada.record("api", "port", 8080)
	are(t, "after an agreeing write", ada.states(first, second), memory.Disputed, memory.Disputed)
}

func TestACrowdedDisputeShowsBothSides(t *testing.T) {
	_, ada, ben := pair(t)
	spaces := ben.say("Spaces.")
	ben.remember(disputing(spaces, ada.say("Tabs.")))
	for range 35 {
		ada.say("Tabs.")
	}
	conflict := ada.conflict()
	equal(t, "its size, and whether the lone claim shows", []any{conflict.MemberCount, slices.Contains(memberIDs(conflict), spaces)}, []any{37, true})
}

func TestAClaimIsDisputedWhileAnyConflictHoldsIt(t *testing.T) {
	_, ada, ben := pair(t)
	port, other := ada.record("api", "port", 8080), ben.say("The API has no open port.")
	ben.remember(disputing(port, other))
	rival := ben.record("api", "port", 9090)
	equal(t, "a pair that a rule has found", len(ben.remember(disputing(port, rival)).Data.ConflictsOpened), 0)

	ben.change("retract", rival)
	are(t, "with only the dispute left", ada.states(port), memory.Disputed)
	rival = ben.record("api", "port", 9090)
	ben.change("retract", other)
	are(t, "with only the key's conflict left", ada.states(port), memory.Disputed)

	other = ben.say("The API has no open port.")
	ben.remember(disputing(port, other))
	ada.remember(resolution(ada.claim(rival).ConflictIDs[0], rival))
	are(t, "once it has lost on its key", ada.states(port, rival, other), memory.Retracted, memory.Active, memory.Active)
	equal(t, "open conflicts", len(ada.conflicts()), 0)
}

func TestAPrivateDisputeShowsToNobodyElse(t *testing.T) {
	_, ada, ben := pair(t)
	hunch, shared := ada.say("The quokka job is flaky.", private), ben.say("Every job is reliable.")
	ben.refused(http.StatusNotFound, disputing(shared, hunch))
	ada.remember(disputing(hunch, shared))
	are(t, "states", ada.states(hunch, shared), memory.Disputed, memory.Active)

	seen := asJSON(t, []any{
		ben.remember(prose("Every job is reliable, quokka too.", superseding(shared))), ben.conflicts(fields{"include_resolved": true}),
		ada.recall("brief", fields{"shared_only": true}), ben.recall("brief"), ben.recall("lookup"),
	})
	if strings.Contains(seen, "flaky") || strings.Contains(seen, hunch.String()) || strings.Contains(seen, ada.conflict().ID.String()) {
		t.Errorf("another agent saw %s", seen)
	}
}

func TestRacingDisputesOfOnePairOpenOneConflict(t *testing.T) {
	_, ada, ben := pair(t)
	hers, his := ada.say("Tabs."), ben.say("Spaces.")
	together(6, func(i int) { []agent{ada, ben}[i%2].remember(disputing(hers, his)) })
	are(t, "members", memberIDs(ada.conflict()), sorted(hers, his)...)
}

func TestARewordingStaysOnItsSideOfADispute(t *testing.T) {
	instance, ada, ben := pair(t)
	tabs, spaces, repeat := ada.say("Tabs."), ben.say("Spaces."), ada.say("spaces")
	ben.remember(disputing(spaces, tabs))
	reworded := ben.say("Spaces, four of them.", superseding(spaces))
	ben.say("Spaces, for this hour.", superseding(ben.say("Spaces!")), fields{"valid_to": instance.Now().Add(time.Hour)})
	instance.Advance(2 * time.Hour)
	are(t, "while both sides stand", ada.states(tabs, repeat, reworded), memory.Disputed, memory.Disputed, memory.Disputed)
	ada.change("retract", tabs)
	are(t, "once the other side has gone", ada.states(repeat, reworded), memory.Active, memory.Active)

	never, _, may := ada.say("Never on Fridays."), ada.say("Fridays are fine."), ben.say("fridays are fine")
	conflict := ada.remember(disputing(never, may)).Data.Conflict.ID
	reworded = ben.say("Shipping on a Friday is allowed.", superseding(may))
	ada.remember(resolution(conflict, never))
	are(t, "a rewording of the side that lost", ada.states(reworded), memory.Retracted)
}

func TestAnAgentSettlesItsPrivateConflictForTheTeamWithoutReview(t *testing.T) {
	_, ada, ben := pair(t)
	for _, ids := range [][2]memory.ID{
		{ada.record("api", "port", 8080), ben.record("api", "port", 9090, private)},
		{ada.say("Tabs."), ben.say("Spaces.", private)},
	} {
		shared, hunch := ids[0], ids[1]
		conflict := ben.remember(disputing(hunch, shared)).Data.Conflict.ID
		ben.refused(http.StatusForbidden, resolution(conflict, hunch))
		ben.remember(resolution(conflict, shared))
		are(t, "states", ben.states(shared, hunch), memory.Active, memory.Retracted)
	}
}

func TestGettingAClaimCanShowItsLookAlikesAndRulings(t *testing.T) {
	_, ada, ben := pair(t)
	kept, lost := ada.record("api", "port", 8080), ben.record("api", "port", 9090)
	ada.remember(resolution(ada.conflict().ID, kept))
	repeat, again := ben.record("api", "port", 8080), fields{"kind": "claim", "include_related": true}
	similar := ada.recall("get", again, fields{"id": kept}).Data.Similar
	equal(t, "its look-alike", []any{len(similar), similar[0].ID, similar[0].Same}, []any{1, repeat, true})
	ruled := ada.recall("get", again, fields{"id": ben.record("api", "port", 9090)})
	equal(t, "its look-alikes during a conflict", len(ada.recall("get", again, fields{"id": kept}).Data.Similar), 2)
	equal(t, "the ruling against it", []any{ruled.Data.Rulings[0].RejectedID, ruled.Data.Rulings[0].By, len(ruled.Warnings)}, []any{lost, "agent-a", 0})
}
