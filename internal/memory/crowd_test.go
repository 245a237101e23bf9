package memory_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestAKeyWithThousandsOfAgreeingClaimsStillTakesWrites(t *testing.T) {
	instance := apptest.Start(t)
	ada := admin(t, instance, "fleet")
	const crowd = 2000
	first := ada.record("api", "port", 8080)
	copyClaim(t, instance, first, crowd-1)
	ada.record("api", "port", 8080)

	rival := ada.remember(claimOf("api", "port", 9090))
	conflict := rival.Conflicts[0]
	equal(t, "members counted, shown and truncated", []any{conflict.MemberCount, len(conflict.Members), conflict.MembersTruncated}, []any{crowd + 2, 32, true})
	equal(t, "the lone rival is shown", slices.Contains(memberIDs(conflict), rival.Data.Claim.ID), true)

	ada.record("api", "port", 8080)
	ada.remember(resolution(conflict.ID, first))
	equal(t, "counts", ada.recall("status").Data.Counts, memory.Counts{CurrentClaims: crowd + 2})
}

// copyClaim adds claims like one that is stored, in one transaction and with no search entries, which is quick.
func copyClaim(t *testing.T, instance *apptest.Instance, id memory.ID, copies int) {
	caller := scope.Caller{Tenant: scope.DefaultTenant, Project: "fleet"}
	err := instance.Services.Memory.Store.Write(t.Context(), caller, "", func(tx memory.Tx) error {
		claims, err := tx.Claims(t.Context(), memory.ClaimFilter{IDs: []memory.ID{id}})
		for n := 1; n <= copies && err == nil; n++ {
			claim := claims[0].Statement
			claim.ID = memory.ID(n)
			recorded := event.New(caller, memory.ClaimRecorded, claim.ID.String(), claim.CreatedAt)
			first := memory.ClaimEvent{
				EventID: recorded.ID, Type: recorded.Type, ClaimID: claim.ID, Revision: 1, State: memory.Active, At: claim.CreatedAt,
			}
			err = errors.Join(tx.AddClaim(claim, false, recorded.ID), tx.ChangeClaim(claim.Key().String(), first), tx.Append(recorded))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
