package memory_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestAPrivateClaimAndItsConflictShowToNobodyElse(t *testing.T) {
	instance, reviewer, owner := pair(t)
	instance.StartFeed(t)
	secret := owner.record("vault", "phrase", "quokkaberry", private)
	reply := reviewer.remember(claimOf("vault", "phrase", "open sesame"))
	shared := reply.Data.Claim.ID

	conflict := owner.conflict()
	are(t, "the owner's conflict", memberIDs(conflict), sorted(secret, shared)...)
	are(t, "the owner's search", owner.found("quokkaberry"), secret)
	are(t, "states", owner.states(secret, shared), memory.Disputed, memory.Active)
	equal(t, "the shared claim's revision", reviewer.claim(shared).Revision, 1)

	instance.AwaitFeed(t)
	key := fields{"subject": "vault", "predicate": "phrase"}
	everything := func(a agent) string {
		return asJSON(t, []any{
			a.recall("search", fields{"query": "vault phrase", "include_history": true}), a.recall("lookup", key), a.recall("history", key),
			a.claim(secret), a.claim(shared), a.recall("get", fields{"id": "claim:" + secret.String()}),
			a.recall("get", fields{"kind": "conflict", "id": conflict.ID}), a.conflicts(fields{"include_resolved": true}),
			apptest.Get[memory.ExportPage](t, a.api, "/v1/export"),
		})
	}
	events := func(a agent) string { return asJSON(t, apptest.Get[map[string]any](t, a.api, "/v1/events")) }
	seenByOthers := everything(reviewer) + events(reviewer) + asJSON(t, reply)
	for _, trace := range []string{"quokkaberry", secret.String(), conflict.ID.String()} {
		equal(t, "others see "+trace, strings.Contains(seenByOthers, trace), false)
		equal(t, "the owner sees "+trace, strings.Contains(everything(owner), trace), true)
	}
	equal(t, "the owner hears of the conflict", strings.Contains(events(owner), conflict.ID.String()), true)
	equal(t, "others' counts", reviewer.recall("status").Data.Counts, memory.Counts{CurrentClaims: 1})
	reviewer.refused(http.StatusNotFound, write("retract", fields{"id": secret, "reason": "no"}))
	reviewer.refused(http.StatusNotFound, resolution(conflict.ID, shared))
	apptest.Refused(t, http.StatusForbidden, reviewer.api, http.MethodGet, "/v1/export?include_private=true", nil)

	are(t, "resolved, as others see it", reviewer.change("retract", shared).Data.ConflictsResolved)
	are(t, "the private claim afterwards", owner.states(secret), memory.Active)
}

func TestNothingSharedPointsAtAPrivateClaim(t *testing.T) {
	_, ada, _ := pair(t)
	secret, shared := ada.record("vault", "phrase", "a", private), ada.record("api", "port", 8080)
	ada.refused(http.StatusUnprocessableEntity, write("relate", fields{"id": shared, "to": secret, "relation": "depends_on"}))
	ada.refused(http.StatusUnprocessableEntity, claimOf("api", "port", 1, superseding(shared), private))
	equal(t, "a successor's tier", ada.claim(ada.record("vault", "phrase", "b", superseding(secret))).PrivacyTier, memory.TierPrivate)
}
