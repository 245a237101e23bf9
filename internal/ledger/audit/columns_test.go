package audit_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

// A column that its History does not list could be changed unnoticed.
// A generated column cannot be written, and follows from those that are hashed.
func TestEveryColumnOfAnAuditedTableIsHashed(t *testing.T) {
	t.Parallel()
	admin := dbtest.New(t).Admin(t)
	for _, history := range app.AuditStore(admin).Histories {
		listed := append(strings.Split(history.ColumnList(), ", "), "tenant", "event_id")
		for _, column := range dbtest.Value[[]string](t, admin, `SELECT array_agg(column_name::text) FROM information_schema.columns
			WHERE table_schema = 'public' AND table_name = $1 AND is_generated = 'NEVER'`, history.Table) {
			if !slices.Contains(listed, column) {
				t.Errorf("%s.%s belongs in its History's Added", history.Table, column)
			}
		}
	}
}

func TestColumnsCanBeAddedToTheAuditedTablesOfFormat1(t *testing.T) {
	t.Parallel()
	backup := dbtest.Format1Writes(t)
	database := backup.Restore(t)
	s := &scene{admin: database.Admin(t)}
	files := t.TempDir()
	if err := os.CopyFS(files, backup.Files); err != nil {
		t.Fatal(err)
	}
	keys, err := database.KeySet(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	later := app.AuditStore(database.As(t, grants.Audit))
	var activations store.History
	for i := range later.Histories {
		history := &later.Histories[i]
		dbtest.Exec(t, s.admin, `ALTER TABLE `+history.Table+` ADD later_note text, ADD later_count int8 NOT NULL DEFAULT 3`)
		history.Added = slices.Concat(history.Added, []store.AddedColumn{{Name: "later_note"}, {Name: "later_count", Default: 3}})
		if history.Table == "rulebook_activations" {
			activations = *history
		}
	}
	err = s.admin.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		written := event.New(scope.Caller{Tenant: "default", Project: "ops", Agent: "ann"}, "thing.noted", "1", time.Now())
		return errors.Join(activations.Insert(tx, "default", written.ID, 1, "new", 4), tx.Append(written))
	})
	if err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T) (findings []audit.Finding, checked audit.Counts) {
		reports, err := audit.Auditor{Store: later, Archive: local.Archive(files + "/archive"), Keys: keys}.Run(t.Context(), "default")
		if err != nil {
			t.Fatal(err)
		}
		return reports[0].Findings, reports[0].Checked
	}
	if findings, checked := run(t); len(findings) > 0 || checked.Rows < 50 || checked.Objects == 0 {
		t.Fatalf("checked %+v and found %q", checked, findings)
	}

	for name, c := range map[string]struct{ table, change string }{
		"an old row's new column":       {"receipts", `later_note = ''`},
		"an old row's new default":      {"claim_versions", `later_count = 0`},
		"an old row's old column":       {"route_versions", `recorded_at = now()`},
		"a column that format 1 lacked": {"rulebook_versions", `chosen = '{}'`},
		"a new row's value":             {"rulebook_activations", `later_count = 5`},
		"a new row, made to look old":   {"rulebook_activations", `later_note = NULL, later_count = 3`},
	} {
		t.Run(name, func(t *testing.T) {
			s.tamper(t, c.table, `UPDATE `+c.table+` SET `+c.change)
			findings, _ := run(t)
			wantFirst(t, findings, "altered row "+c.table+"/")
		})
	}
}
