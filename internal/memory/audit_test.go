package memory_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

// audited returns the records that the audit finds fault with. The feed must be running.
func audited(t *testing.T, instance *apptest.Instance) (records []string) {
	t.Helper()
	instance.AwaitFeed(t)
	db := instance.Database.As(t, grants.Audit)
	defer db.Close()
	keys := apptest.Get[signing.KeySet](t, instance.Admin, "/.well-known/jwks.json")
	reports, err := audit.Auditor{Store: app.AuditStore(db), Keys: keys}.Run(t.Context(), scope.DefaultTenant)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range reports[0].Findings {
		records = append(records, finding.Record)
	}
	return records
}

func TestTheAuditCatchesAnAlteredRowButNotAForgottenOne(t *testing.T) {
	instance, ada, ben := pair(t)
	instance.StartFeed(t)
	id := ada.record("api", "port", 8080)
	ben.record("api", "port", 9090)
	secret := ada.record("vault", "phrase", "quokkaberry")
	ada.change("retract", secret)
	ada.change("forget", secret)
	are(t, "findings", audited(t, instance))

	admin := instance.Database.Admin(t)
	for table, change := range map[string]string{
		"claims":           `SET polarity = -1 WHERE id = $1`,
		"claim_contents":   `SET value = '1' WHERE claim_id = $1`,
		"claim_states":     `SET state = 'active' WHERE claim_id = $1`,
		"conflict_members": `SET left_revision = 1 WHERE claim_id = $1`,
		"conflict_states":  `SET state = 'resolved' WHERE conflict_id <> $1`,
	} {
		dbtest.Exec(t, admin, "UPDATE "+table+" "+change, int64(id))
		findings := audited(t, instance)
		if !slices.ContainsFunc(findings, func(record string) bool { return strings.Contains(record, table+"/") }) {
			t.Errorf("a change to %s went unnoticed: %v", table, findings)
		}
	}
}
