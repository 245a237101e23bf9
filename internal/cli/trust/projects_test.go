package trust_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/clitest"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestOnlyAnAdminWorksInAnotherProject(t *testing.T) {
	o := clitest.Start(t)
	const odd = "north sea/ops+1.2.3 ~é%"
	o.Refuses("projects list", "recall", "tide", "--project", odd)
	o.Says("ready", "projects", "create", odd)
	o.Says("tide", "remember", "The tide turns at six.", "--project", odd)
	o.Says("The tide turns", "recall", "tide", "--project", odd)
	if out := o.Says("", "recall", "tide"); strings.Contains(out, "turns at six") {
		t.Errorf("the admin's own project has the claim: %s", out)
	}
	o.Refuses("underscore", "recall", "tide", "--project", scope.VerdictProject)
	apptest.Refused(t, 422, o.Admin.InProject(scope.VerdictProject), http.MethodGet, "/v1/me", nil)

	overMCP := client.File{MediaType: "application/json",
		Content: []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"recall","arguments":{"action":"lookup"}}}`)}
	if reply, err := o.Admin.InProject(odd).Send(t.Context(), http.MethodPost, "/mcp", overMCP); !strings.Contains(string(reply), "turns at six") {
		t.Errorf("over MCP: %s, %v", reply, err)
	}
	admitted, err := o.Services.AdmitStream(t.Context(), http.Header{"Sec-Websocket-Protocol": {"bearer." + o.Admin.InProject(odd).Key}})
	if err != nil || admitted.Caller.Project != odd || admitted.KeyID == nil {
		t.Errorf("a stream was admitted as %+v, %v", admitted, err)
	}

	scout := o.Agent(t, "ops", "scout")
	apptest.Get[client.Caller](t, scout.InProject("ops"), "/v1/me")
	for _, project := range []string{odd, "no-such-project", ""} {
		apptest.Refused(t, 403, scout.InProject(project), http.MethodGet, "/v1/me", nil)
	}
	stranger := o.As(t, scope.Caller{Tenant: "harbour", Project: "default", Agent: "admin", Roles: scope.AllRoles()})
	apptest.Refused(t, 404, stranger.InProject(odd), http.MethodGet, "/v1/me", nil)
}

// rowsOf counts a project's rows in each table that has any.
func rowsOf(t *testing.T, o clitest.Operator, tenant, project string) map[string]int {
	admin, rows := o.Database.Admin(t), map[string]int{}
	tables := dbtest.Value[[]string](t, admin, `SELECT array_agg(table_name::text) FROM information_schema.columns
		WHERE table_schema = 'public' AND column_name = 'project'`)
	for _, table := range tables {
		rows[table] = dbtest.Value[int](t, admin, fmt.Sprintf(`SELECT count(*) FROM %s WHERE tenant = '%s' AND project = '%s'`, table, tenant, project))
	}
	rows["idempotency_keys"] = dbtest.Value[int](t, admin,
		fmt.Sprintf(`SELECT count(*) FROM idempotency_keys WHERE tenant = '%s' AND key LIKE E'%s\t%%'`, tenant, project))
	for table, count := range rows {
		if count == 0 {
			delete(rows, table)
		}
	}
	return rows
}

func findings(t *testing.T, o clitest.Operator) []audit.Finding {
	o.AwaitFeed(t)
	auditor := audit.Auditor{
		Store: app.AuditStore(o.Database.As(t, grants.Audit)),
		Keys:  apptest.Get[signing.KeySet](t, o.Admin, "/.well-known/jwks.json"),
	}
	reports, err := auditor.Run(t.Context(), scope.DefaultTenant)
	if err != nil {
		t.Fatal(err)
	}
	return reports[0].Findings
}

func TestDeletingAProjectTakesItsMemoryAndKeysAndNothingElse(t *testing.T) {
	o := clitest.Start(t)
	o.StartFeed(t)
	doomed := o.Fill(t, "default", "ops", "quokkaberry", 1)
	o.Fill(t, "default", "ops2", "wombatberry", 2)
	o.Fill(t, "harbour", "ops", "numbatberry", 3)
	o.Says("published", "projects", "publish", "ops")
	others := func() string { return fmt.Sprint(rowsOf(t, o, "default", "ops2"), rowsOf(t, o, "harbour", "ops")) }
	before := others()

	deleter := app.NewDeleter(o.Database.As(t, grants.Migrator))
	admin := scope.Caller{Tenant: "default", Project: "default", Agent: "admin"}
	for project, want := range map[string]string{"ops": doomed.Route.RouteID, "default": "first admin key", "_verdicts": "underscore", "opz": "opz"} {
		if _, err := deleter.Delete(t.Context(), admin, project); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("deleting %s gave %v, want %q", project, err, want)
		}
	}
	apptest.Post[any](t, doomed.Owner, "/v1/routes/"+doomed.Route.RouteID+"/cancel", nil)
	if _, err := app.NewDeleter(o.Database.DB).Delete(t.Context(), admin, "ops"); err == nil {
		t.Fatal("the runtime login deleted a project")
	}
	gone, err := deleter.Delete(t.Context(), admin, "ops")
	if err != nil || gone.Chunks != 1 || gone.Claims != 3 || gone.Keys != 1 || gone.Routes != 1 {
		t.Fatalf("got %+v, %v", gone, err)
	}

	for table := range rowsOf(t, o, "default", "ops") {
		if !slices.Contains([]string{"outbox", "routes", "route_versions", "receipts", "commands"}, table) {
			t.Errorf("%s still has rows of the project", table)
		}
	}
	if after := others(); after != before {
		t.Errorf("other projects went from %s to %s", before, after)
	}
	apptest.Refused(t, 401, doomed.Owner, http.MethodGet, "/v1/me", nil)
	apptest.Get[any](t, o.Admin.InProject("ops"), "/v1/receipts/"+doomed.Route.ReceiptID)
	if out := o.Says("", "recall", "launch codeword", "--project", "ops"); strings.Contains(out, "quokkaberry") {
		t.Errorf("a search still finds: %s", out)
	}
	if found := findings(t, o); len(found) > 0 {
		t.Errorf("the audit found %+v", found)
	}
	var recorded []string
	for _, event := range apptest.Events(t, o.Admin) {
		if event.Type == "project.deleted" {
			recorded = append(recorded, event.SubjectID)
		}
	}
	if !slices.Equal(recorded, []string{"ops"}) {
		t.Errorf("the ledger records the deletion of %v", recorded)
	}

	if !slices.ContainsFunc(apptest.Events(t, o.Admin.InProject("ops")), func(e ledger.Event) bool { return e.Type == "claim.recorded" }) {
		t.Error("an admin no longer reads the events of the project, which kept its name")
	}

	o.Refuses("stays with its flights", "keys", "create", "--project", "ops", "--agent", "newcomer", "--roles", "read")
	o.Refuses("stays with its flights", "projects", "create", "ops")
	o.Says("deleted", "projects", "list")

	// The deletion excuses neither a later claim nor a flight.
	apptest.Record(t, o.Admin.InProject("ops"), "port", "8080")
	for _, table := range []string{"claim_contents", "commands"} {
		dbtest.Value[int](t, o.Database.Admin(t), `DELETE FROM `+table+` WHERE tenant = 'default' AND project = 'ops' RETURNING 1`)
		if found := fmt.Sprint(findings(t, o)); !strings.Contains(found, table+"/") {
			t.Errorf("with %s tampered with, the audit found %s", table, found)
		}
	}
}

func TestANewProjectSeesNoEventOfADeletedOneWithItsName(t *testing.T) {
	o := clitest.Start(t)
	o.StartFeed(t)
	member := scope.Caller{Tenant: "default", Project: "ops", Agent: "ann", Roles: []scope.Role{scope.Read, scope.Write}}
	record := func(api client.Client, text string) {
		for _, tier := range []string{"t1_project", "t0_private"} {
			apptest.Post[any](t, api, "/v1/remember", map[string]any{
				"action": "record", "idempotency_key": tier, "kind": "note", "text": text + tier, "scope": map[string]any{"privacy_tier": tier},
			})
		}
	}
	claimEvents := func(events []ledger.Event) []ledger.Event {
		return slices.DeleteFunc(events, func(e ledger.Event) bool { return e.Type != "claim.recorded" })
	}
	first := o.As(t, member)
	record(first, "old")
	o.AwaitFeed(t)
	old := claimEvents(apptest.Events(t, first))
	admin := scope.Caller{Tenant: "default", Project: "default", Agent: "admin"}
	if _, err := app.NewDeleter(o.Database.As(t, grants.Migrator)).Delete(t.Context(), admin, "ops"); err != nil || len(old) != 2 {
		t.Fatalf("got %v, with events %+v", err, old)
	}

	newcomer := o.As(t, member)
	record(newcomer, "new")
	o.Says("published", "projects", "publish", "ops")
	o.AwaitFeed(t)
	own := claimEvents(apptest.Events(t, newcomer))
	if len(own) != 2 || own[0].Position <= old[1].Position {
		t.Fatalf("the new project sees %+v", own)
	}
	apptest.Get[any](t, newcomer, fmt.Sprintf("/v1/ledger/proofs/%d", own[0].Position))
	for _, event := range old {
		apptest.Refused(t, http.StatusNotFound, newcomer, http.MethodGet, fmt.Sprintf("/v1/ledger/proofs/%d", event.Position), nil)
	}
	public := ledger.Log{Store: ledgerdb.Store{DB: o.Database.As(t, grants.Publication)}}
	page, err := public.Events(t.Context(), member, "", 100)
	if seen := claimEvents(page.Events); err != nil || len(seen) != 1 || seen[0].Position <= old[1].Position {
		t.Errorf("the public sees %+v, %v", seen, err)
	}
	member.Roles = scope.AllRoles()
	if seen := claimEvents(apptest.Events(t, o.As(t, member))); len(seen) != 3 {
		t.Errorf("an auditor should see all but the old private event, and sees %+v", seen)
	}
}
