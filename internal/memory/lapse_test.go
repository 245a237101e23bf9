package memory_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/memory"
)

func TestAConflictLapsesWhenItsLastRivalExpires(t *testing.T) {
	instance, ada, ben := pair(t)
	instance.StartFeed(t)
	until := func(hours time.Duration) fields { return fields{"valid_to": instance.Now().Add(hours * time.Hour)} }
	lasting := ada.record("api", "port", 8080)
	early, late := ben.record("api", "port", 9090, until(1)), ben.record("api", "port", 7070, until(3))
	conflict := ada.conflict()
	equal(t, "lapses_at", conflict.LapsesAt, ada.claim(late).ValidTo)

	instance.Advance(2 * time.Hour)
	are(t, "states while a rival is left", ada.states(lasting, early, late), memory.Disputed, memory.Expired, memory.Disputed)
	during := fields{"as_of": instance.Now()}

	instance.Advance(2 * time.Hour)
	are(t, "states", ada.states(lasting, early, late), memory.Active, memory.Expired, memory.Expired)
	equal(t, "conflicts listed, attached and counted",
		[]int{len(ada.conflicts()), len(ada.recall("search", fields{"query": "api"}).Conflicts), ada.recall("status").Data.Counts.OpenConflicts},
		[]int{0, 0, 0})
	closed := ada.conflicts(fields{"include_resolved": true})[0]
	equal(t, "how it closed", []any{closed.State, closed.ResolutionKind, closed.ResolvedAt},
		[]any{memory.Resolved, memory.Optional("claims_expired"), conflict.LapsesAt})
	equal(t, "conflicts back then", len(ada.conflicts(during)), 1)
	ada.refused(http.StatusConflict, resolution(conflict.ID, lasting))

	rival := ben.remember(claimOf("api", "port", 6060)).Data
	are(t, "reopened", rival.ConflictsOpened, conflict.ID)
	are(t, "resolved by the same write", rival.ConflictsResolved)
	are(t, "members", memberIDs(ada.conflict()), sorted(lasting, rival.Claim.ID)...)
	are(t, "the audit's findings", audited(t, instance))
}

func TestClaimsAboutThePastStillConflict(t *testing.T) {
	_, ada, ben := pair(t)
	past := fields{"valid_from": "2020-01-01T00:00:00Z", "valid_to": "2021-01-01T00:00:00Z"}
	are(t, "members", sorted(ada.record("db", "host", "a", past), ben.record("db", "host", "b", past)), memberIDs(ada.conflict())...)
}
