package instance_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/clitest"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestWithdrawalsAreRepeatedOnlyInACopy(t *testing.T) {
	old, restored := apptest.StartFrom(t, dbtest.Format1(t)), apptest.StartFrom(t, dbtest.Format1(t))
	found, err := old.Admin.Lookup(t.Context(), client.LookupRequest{})
	if err != nil {
		t.Fatal(err)
	}
	id := found.Data.Claims[0].ID
	apptest.Post[any](t, old.Admin, "/v1/remember", map[string]any{"action": "forget", "idempotency_key": "regret", "id": id, "reason": "no"})
	chunkID := dbtest.Value[string](t, old.Database.DB, `SELECT min(chunk_id) FROM chunks WHERE project = 'default'`)
	if _, err := old.Admin.RemoveChunks(t.Context(), client.RemoveChunksRequest{ChunkIDs: []string{chunkID}}); err != nil {
		t.Fatal(err)
	}
	keys, err := old.Admin.ListKeys(t.Context(), client.ListKeysOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := old.Admin.RevokeKey(t.Context(), keys.Keys[0].ID); err != nil {
		t.Fatal(err)
	}

	o := clitest.Start(t)
	t.Setenv("FLEETLINE_OLD_DATABASE_URL", old.Database.URL(grants.Audit))
	t.Setenv("FLEETLINE_DATABASE_URL", o.Database.URL(grants.Migrator))
	o.Refuses("not a copy", "repeat-withdrawals")
	t.Setenv("FLEETLINE_DATABASE_URL", restored.Database.URL(grants.Migrator))
	o.Says("forgotten 1 claim, copied 0 newer chunks and 0 newer zones, removed 1 chunk, deleted 0 projects, unpublished 0 projects and revoked 1 key", "repeat-withdrawals")
	o.Says("forgotten 0 claims, copied 0 newer chunks and 0 newer zones, removed 0 chunks, deleted 0 projects, unpublished 0 projects and revoked 0 keys", "repeat-withdrawals")
	apptest.Refused(t, http.StatusUnauthorized, restored.Admin, http.MethodGet, "/v1/me", nil)
}

func TestRepeatingWithdrawalsFailsOverALostBooking(t *testing.T) {
	old, restored := apptest.StartFrom(t, dbtest.Format1(t)), apptest.StartFrom(t, dbtest.Format1(t))
	booking := apptest.Book(t, old.Agent(t, "newer", "pilot", scope.Read, scope.Fly))
	invented := apptest.Book(t, old.As(t, scope.Caller{Tenant: scope.DemoTenant, Project: "show", Agent: "pilot", Roles: []scope.Role{scope.Fly}}))

	o := clitest.Start(t)
	t.Setenv("FLEETLINE_OLD_DATABASE_URL", old.Database.URL(grants.Audit))
	t.Setenv("FLEETLINE_DATABASE_URL", restored.Database.URL(grants.Migrator))
	o.Refuses(booking.RouteID, "repeat-withdrawals")
	said := o.Says(booking.RouteID, "repeat-withdrawals", "--drop-bookings")
	if !strings.Contains(said, "files: default/newer\n") || !strings.Contains(said, " 1 route.committed") || strings.Contains(said, invented.RouteID) {
		t.Errorf("it said:\n%s", said)
	}
	o.Says(`"route.committed":1`, "repeat-withdrawals", "--drop-bookings", "--json")
}
