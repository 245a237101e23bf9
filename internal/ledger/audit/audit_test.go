package audit_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// scene is an instance with a sealed, archived past and no consumer running.
type scene struct {
	*apptest.Instance
	admin, asAuditor *store.DB
	archive          local.Archive
	keys             signing.KeySet
	booking          apptest.Booking
	claim            int64
}

func newScene(t *testing.T) *scene {
	s := &scene{Instance: apptest.Start(t), archive: local.Archive(t.TempDir())}
	s.admin, s.asAuditor = s.Database.Admin(t), s.Database.As(t, grants.Audit)
	agent := s.Agent(t, "ops", "ann")
	s.claim = apptest.Record(t, agent, "port", "8080")
	apptest.Record(t, agent, "port", "9090")
	s.booking = apptest.Book(t, agent)
	s.seal(t)

	secret := apptest.Record(t, agent, "phrase", "quokkaberry")
	apptest.Post[any](t, agent, "/v1/remember", map[string]any{"action": "forget", "idempotency_key": "f", "id": secret, "reason": "leak"})
	apptest.Post[any](t, agent, "/v1/routes/"+apptest.Book(t, agent).RouteID+"/cancel", nil)
	noted := event.New(scope.Caller{Tenant: "default", Project: "ops", Agent: "ann"}, "thing.noted", "1", s.Now())
	noted.Audience = event.ForAgent
	if err := s.Database.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error { return tx.Append(noted) }); err != nil {
		t.Fatal(err)
	}
	s.seal(t)
	return s
}

func (s *scene) seal(t *testing.T) {
	feed := s.StartFeed(t, func(c *ledger.Consumer) { c.Archiver.Archive = s.archive })
	s.AwaitFeed(t)
	feed.Stop()
	s.keys = apptest.Get[signing.KeySet](t, s.Admin, "/.well-known/jwks.json")
}

func (s *scene) audit(t *testing.T, archive ledger.Archive, earlier ...seal.Checkpoint) (report *audit.Report, findings []audit.Finding) {
	t.Helper()
	reports, err := audit.Auditor{Store: app.AuditStore(s.asAuditor), Archive: archive, Keys: s.keys, Earlier: earlier}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, report := range reports {
		findings = append(findings, report.Findings...)
	}
	return reports[0], findings
}

func (s *scene) auditRemote(t *testing.T, earlier ...seal.Checkpoint) []audit.Finding {
	t.Helper()
	newest := apptest.Get[ledger.Checkpoint](t, s.Admin, "/v1/ledger/checkpoint")
	report, err := audit.Remote(s.keys, newest, earlier, func(since string) (ledger.Leaves, error) {
		return client.Get[ledger.Leaves](t.Context(), s.Admin, "/v1/ledger/entries?limit=3&since="+since)
	})
	if err != nil {
		t.Fatal(err)
	}
	return report.Findings
}

// tamper runs sql as the administrator, and puts the table back when the test ends.
func (s *scene) tamper(t *testing.T, table, sql string) {
	const unguarded = `SET LOCAL session_replication_role = replica; `
	written := dbtest.Value[string](t, s.admin, `SELECT string_agg(quote_ident(column_name), ', ') FROM information_schema.columns
		WHERE table_schema = 'public' AND table_name = $1 AND is_generated = 'NEVER'`, table)
	dbtest.Exec(t, s.admin, unguarded+`CREATE TABLE kept_`+table+` AS TABLE `+table+`; `+sql)
	t.Cleanup(func() {
		restore := fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s (%s) SELECT %[2]s FROM kept_%[1]s; DROP TABLE kept_%[1]s`, table, written)
		if _, err := s.admin.Pool.Exec(context.Background(), unguarded+restore); err != nil {
			t.Fatal(err)
		}
	})
}

func wantFirst(t *testing.T, findings []audit.Finding, want string) {
	t.Helper()
	if len(findings) == 0 || !strings.HasPrefix(findings[0].String(), want) {
		t.Errorf("want a first finding of %q, got %q", want, findings)
	}
}

func TestAnUntouchedInstanceIsIntactEvenAfterForget(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	apptest.Book(t, s.Agent(t, "ops", "bob")) // still waiting to be sealed
	report, findings := s.audit(t, s.archive)
	checked := report.Checked
	if len(findings) > 0 || checked.Events < 8 || checked.Checkpoints < 4 || checked.Rows < 10 || checked.Erased == 0 || checked.Objects < 4 {
		t.Errorf("checked %+v and found %q", checked, findings)
	}
	if findings := s.auditRemote(t); len(findings) > 0 {
		t.Errorf("through the API: %q", findings)
	}
}

func TestTamperingWithTheDatabaseIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	third := dbtest.Value[string](t, s.admin, `SELECT event_id::text FROM ledger_entries WHERE position = 3`)
	const copyOfThird = `tenant, project, agent, audience, type, subject_id, occurred_at, facts, row_hashes FROM outbox WHERE id = '$third'`
	const forgedID = "00000000-0000-7000-8000-000000000001"
	fill := strings.NewReplacer("$third", third, "$receipt", s.booking.ReceiptID, "$route", s.booking.RouteID, "$claim", fmt.Sprint(s.claim), "$forged", forgedID)

	for _, c := range []struct{ name, table, sql, want string }{
		{"a claim's text", "claim_contents", `UPDATE claim_contents SET text = 'x' WHERE claim_id = $claim`, "altered row claim_contents/$claim,"},
		{"a claim's text, erased with no forget", "claim_contents", `DELETE FROM claim_contents WHERE claim_id = $claim`, "missing row claim_contents/$claim,"},
		{"a claim's current state", "claim_states", `UPDATE claim_states SET state = 'retracted' WHERE claim_id = $claim`, "altered claim_states/$claim:"},
		{"a receipt", "receipts", `UPDATE receipts SET packed_body = packed_body || 'x' WHERE id = '$receipt'`, "altered row receipts/$receipt,"},
		{"a receipt, deleted", "receipts", `DELETE FROM receipts WHERE id = '$receipt'`, "missing row receipts/$receipt,"},
		{"a receipt, forged", "receipts", `INSERT INTO receipts SELECT (jsonb_populate_record(r, '{"id": "forged"}')).* FROM receipts r WHERE id = '$receipt'`, "inserted row receipts/forged,"},
		{"a receipt with no event", "receipts", `INSERT INTO receipts SELECT (jsonb_populate_record(r, '{"id": "forged", "event_id": "$forged"}')).* FROM receipts r WHERE id = '$receipt'`, "inserted row receipts/forged:"},
		{"a route's version", "route_versions", `UPDATE route_versions SET recorded_at = now() WHERE route_id = '$route'`, "altered row route_versions/$route/"},
		{"an event", "outbox", `UPDATE outbox SET agent = 'eve' WHERE id = '$third'`, "altered event $third, at position 3"},
		{"an event, garbled", "outbox", `UPDATE outbox SET facts = '{', row_hashes = '[' WHERE id = '$third'`, "altered event $third, at position 3"},
		{"every event from the third", "outbox", `UPDATE outbox SET agent = 'eve' WHERE id IN (SELECT event_id FROM ledger_entries WHERE position >= 3)`, "altered event $third, at position 3"},
		{"an event, deleted", "outbox", `DELETE FROM outbox WHERE id = '$third'`, "missing event $third, at position 3"},
		{"an event, forged", "outbox", `INSERT INTO outbox SELECT '$forged', ` + strings.Replace(copyOfThird, "row_hashes", "'{}'", 1), "inserted event $forged"},

		{"an entry, deleted", "ledger_entries", `DELETE FROM ledger_entries WHERE position = 3`, "missing entry 3,"},
		{"an entry, hidden from its readers", "ledger_entries", `UPDATE ledger_entries SET for_project = 'x' WHERE position = 3`, "altered event $third"},
		{"an entry's commit time", "ledger_entries", `UPDATE ledger_entries SET committed_at = now() WHERE position = 3`, "altered event $third"},
		{"an entry's subtree", "ledger_entries", `UPDATE ledger_entries SET hashes = substr(hashes, 1, 32) || sha256('') WHERE position = 2`, "altered entry 2,"},
		{"an entry, forged", "ledger_entries", `INSERT INTO ledger_entries SELECT tenant, 5000000000, '$forged', '', '', now(), false, hashes FROM ledger_entries WHERE position = 1`, "inserted event $forged"},
		{"the last entries", "ledger_entries", `DELETE FROM ledger_entries WHERE position > 5`, "missing entr"},
		{"a checkpoint", "ledger_checkpoints", `UPDATE ledger_checkpoints SET token = replace(token, '.', '.A')`, "altered checkpoint"},
		{"the checkpoints, deleted", "ledger_checkpoints", `DELETE FROM ledger_checkpoints`, "missing checkpoint"},
		{"the head", "ledger_heads", `UPDATE ledger_heads SET peaks = overlay(peaks PLACING sha256('') FROM 1)`, "altered the ledger's head"},
		{"the record of archiving", "archived_objects", `DELETE FROM archived_objects WHERE name LIKE '%$receipt%'`, "missing object receipts/$receipt.json"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.tamper(t, c.table, fill.Replace(c.sql))
			_, findings := s.audit(t, s.archive)
			wantFirst(t, findings, fill.Replace(c.want))
		})
	}

	t.Run("an event, and its leaf to match", func(t *testing.T) {
		entries, err := s.Services.Ledger.Store.Entries(t.Context(), ledger.Span{Tenant: "default", After: 2, UpTo: 3, Limit: 1})
		if err != nil {
			t.Fatal(err)
		}
		entries[0].Agent = "eve"
		leaf, _ := entries[0].Leaf()
		s.tamper(t, "outbox", fill.Replace(`UPDATE outbox SET agent = 'eve' WHERE id = '$third'`))
		s.tamper(t, "ledger_entries", `UPDATE ledger_entries SET hashes = '\x`+seal.Hash(leaf).String()+`' WHERE position = 3`)
		_, findings := s.audit(t, nil)
		wantFirst(t, findings, "altered entries 1 to ")
		wantFirst(t, s.auditRemote(t), "altered entries 1 to ")
	})
	t.Run("an event, seen through the API", func(t *testing.T) {
		s.tamper(t, "outbox", fill.Replace(`UPDATE outbox SET agent = 'eve' WHERE id = '$third'`))
		wantFirst(t, s.auditRemote(t), "altered event "+third)
	})
	t.Run("an entry, missed through the API", func(t *testing.T) {
		s.tamper(t, "ledger_entries", `DELETE FROM ledger_entries WHERE position = 3`)
		wantFirst(t, s.auditRemote(t), "missing entry 3,")
	})
	if _, findings := s.audit(t, s.archive); len(findings) > 0 {
		t.Errorf("with everything put back: %q", findings)
	}
}

func TestTamperingWithTheArchiveIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	name := ledger.ReceiptObjectName(s.booking.ReceiptID)
	for _, c := range []struct{ file, content, want string }{
		{name, `{"receipt": {}}`, "altered object " + name},
		{name, "", "missing object " + name},
		{"receipts/forged.json", "{}", "inserted object receipts/forged.json"},
		{"receipts/notes.txt", "{}", "inserted object receipts/notes.txt"},
		{"checkpoints/forged.json", "not JSON", "inserted object checkpoints/forged.json"},
	} {
		copied := t.TempDir()
		if err := os.CopyFS(copied, os.DirFS(string(s.archive))); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(copied, c.file)
		err := os.WriteFile(path, []byte(c.content), 0o600)
		if c.content == "" {
			err = os.Remove(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		_, findings := s.audit(t, local.Archive(copied))
		wantFirst(t, findings, c.want)
	}
}

// Whoever holds the database and a checkpoint key can make a ledger that agrees with itself.
func TestARewrittenLedgerIsCaughtByWhatWasKeptOutside(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	report, _ := s.audit(t, nil)
	kept, err := seal.OpenCheckpoint(s.keys, report.Checkpoint.Token)
	if err != nil {
		t.Fatal(err)
	}
	trueArchive, trueKeys := s.archive, s.keys
	resealAfter := func(sql string) {
		dbtest.Exec(t, s.admin, sql+`; TRUNCATE ledger_entries, ledger_checkpoints, ledger_heads, archived_objects;
			INSERT INTO outbox_pending SELECT id, occurred_at FROM outbox; UPDATE feed_lease SET resume_from = ''`)
		s.archive = local.Archive(t.TempDir())
		s.seal(t)
		if _, findings := s.audit(t, s.archive); len(findings) > 0 {
			t.Fatalf("the forgery should agree with itself: %q", findings)
		}
	}

	resealAfter(`UPDATE outbox SET agent = 'eve' WHERE type = 'route.committed'`)
	_, findings := s.audit(t, nil, kept)
	wantFirst(t, findings, fmt.Sprint("altered entries 1 to ", kept.Size))
	wantFirst(t, s.auditRemote(t, kept), fmt.Sprint("altered entries 1 to ", kept.Size))
	_, findings = s.audit(t, trueArchive)
	wantFirst(t, findings, "altered entries 1 to ")

	resealAfter(`DELETE FROM outbox WHERE type = 'thing.noted'`)
	_, findings = s.audit(t, nil, kept)
	wantFirst(t, findings, fmt.Sprint("missing entry ", kept.Size))
	wantFirst(t, s.auditRemote(t, kept), fmt.Sprint("missing entry ", kept.Size))

	s.keys = trueKeys
	_, findings = s.audit(t, nil)
	wantFirst(t, findings, "altered checkpoint")
}

func TestAnAuditStartsAgainAfterALostRace(t *testing.T) {
	s := newScene(t)
	want, _ := s.audit(t, s.archive)
	_, err := s.admin.Pool.Exec(t.Context(), `CREATE SEQUENCE reads;
		CREATE FUNCTION loses_twice(text) RETURNS SETOF text LANGUAGE plpgsql AS
		$$ BEGIN IF nextval('reads') <= 2 THEN RAISE serialization_failure; END IF; END $$`)
	if err != nil {
		t.Fatal(err)
	}
	racing := app.AuditStore(s.admin)
	racing.Histories = slices.Clone(racing.Histories)
	racing.Histories[0].Drift = `SELECT loses_twice($1)`
	reports, err := audit.Auditor{Store: racing, Archive: s.archive, Keys: s.keys}.Run(t.Context())
	if err != nil || !reflect.DeepEqual(reports[0], want) {
		t.Fatalf("got %+v, %v; want %+v", reports, err, want)
	}
}
