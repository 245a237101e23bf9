package format1_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/store/format1"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/binarytest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// write is a request that the release of format 1 carried out before dbtest.Format1Writes was backed up.
type write struct {
	IdempotencyKey string `json:"idempotency_key"`
	APIKey         string `json:"api_key"`
	Path           string `json:"path"`
	Body           string `json:"body"`
}

func recordedWrites(t *testing.T) map[string]write {
	var writes []write
	recorded, err := os.ReadFile(binarytest.InModule(t, "internal/testkit/dbtest/testdata/format-1-writes/writes.json"))
	if err == nil {
		err = wire.Unmarshal(recorded, &writes)
	}
	if err != nil || len(writes) == 0 {
		t.Fatalf("read %d writes: %v", len(writes), err)
	}
	byKey := map[string]write{}
	for _, w := range writes {
		byKey[w.IdempotencyKey] = w
	}
	return byKey
}

func (w write) send(t *testing.T, to *apptest.Instance) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, to.URL+w.Path, strings.NewReader(w.Body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + w.APIKey}, "Idempotency-Key": {w.IdempotencyKey}, "Content-Type": {"application/json"},
	}
	if strings.HasSuffix(w.Path, "/import") {
		request.Header.Set("Content-Type", "application/x-ndjson")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(body)
}

// If this fails, a change has altered what some operation passes to once.NewRequest.
// The input must stay the request as it was sent, under the JSON names that it had.
func TestEveryWriteOfFormat1StillReplays(t *testing.T) {
	fleetline := apptest.StartFrom(t, dbtest.Format1Writes(t))
	writes := recordedWrites(t)
	for key, w := range writes {
		if status, reply := w.send(t, fleetline); status != http.StatusOK || !strings.Contains(reply, `"idempotent_replay":true`) {
			t.Errorf("%s gave %d: %.300s", key, status, reply)
		}
	}

	for _, c := range []struct{ key, old, new string }{
		{"record", `"value": 1`, `"value": 2`},
		{"record", `"kind"`, `"scope": {"privacy_tier": "t0_private"}, "kind"`},
		{"record-full", `9007199254740993`, `9007199254740992`},
		{"plan", `"region"`, `"commit": true, "region"`},
		{"plan", `"region"`, `"time_uncertainty_s": 5, "region"`},
		{"plan", `"W84"`, `"AMSL"`},
		{"plan-full", `"use_memory": false`, `"use_memory": true`},
		{"extend", `"time_uncertainty_s": 2`, `"time_uncertainty_s": 3`},
		{"cancel", `wind`, `rain`},
		{"zones", `"lower_m": 0, `, ``},
		{"revoke", `true`, `false`},
		{"import", `MEM-3`, `MEM-4`},
		{"rulebook", `14.0`, `13`},
	} {
		other := writes[c.key]
		other.Body = strings.Replace(other.Body, c.old, c.new, 1)
		if status, reply := other.send(t, fleetline); status != http.StatusConflict || !strings.Contains(reply, "idempotency_mismatch") {
			t.Errorf("%s with %s in place of %s gave %d: %.300s", c.key, c.new, c.old, status, reply)
		}
	}
}

// The backup has no demo. Its operations digested one plain value each.
func TestTheDemosDigestsArePinned(t *testing.T) {
	for operation, c := range map[string]struct {
		input any
		json  string
	}{
		"demo.race": {true, `true`}, "demo.reset": {nil, `null`},
		"demo.broker.failed": {"eu", `"eu"`}, "demo.broker.healthy": {"eu", `"eu"`},
	} {
		request, err := once.NewRequest(scope.Caller{Project: "p", Agent: "a"}, "key", operation, c.input)
		want := sha256.Sum256([]byte(`["p","a","` + operation + `",` + c.json + `]`))
		if got := format1.Digest(request); err != nil || !bytes.Equal(got, want[:]) {
			t.Errorf("%s has the digest %x (%v), want %x", operation, got, err, want)
		}
	}
}

// laterPlan is a plan request as a later release might declare it: renamed,
// reordered, and with a new field whose default is not zero.
type laterPlan struct {
	Priority int        `json:"priority"`
	Points   []wire.Raw `json:"waypoints"`
	SlackS   *float64   `json:"time_uncertainty_s"`
	Datum    string     `json:"altitude_reference"`
	Where    string     `json:"region"`
	Aircraft wire.Raw   `json:"vehicle"`
}

type laterReply struct {
	once.Flag
	ID       string   `json:"route_id"`
	Warnings []string `json:"a_later_member"`
}

func TestAWriteOfFormat1ReplaysAfterItsTypesAndDefaultsChange(t *testing.T) {
	db := dbtest.Format1Writes(t).Restore(t)
	admin := scope.Caller{Tenant: scope.DefaultTenant}
	const selectAuthor = `SELECT project, agent FROM outbox WHERE type = 'route.planned' AND tenant = 'default' LIMIT 1`
	if err := db.Pool.QueryRow(t.Context(), selectAuthor).Scan(&admin.Project, &admin.Agent); err != nil {
		t.Fatal(err)
	}
	plan := func(caller scope.Caller, edit func(*laterPlan)) (laterReply, error) {
		var sent laterPlan
		if err := wire.Decode([]byte(recordedWrites(t)["plan"].Body), &sent); err != nil {
			t.Fatal(err)
		}
		edit(&sent)
		understood := sent
		understood.Priority, understood.SlackS = cmp.Or(sent.Priority, 3), cmp.Or(sent.SlackS, new(7.0))
		request, err := once.NewRequest(caller, "plan", "routes.plan", sent)
		if err == nil {
			request, err = request.WithDefaults(understood)
		}
		if err != nil {
			t.Fatal(err)
		}
		return once.Do(t.Context(), db, request, func() (laterReply, error) { return laterReply{}, nil })
	}

	for name, edit := range map[string]func(*laterPlan){
		"as it was sent":             func(*laterPlan) {},
		"with the old default given": func(p *laterPlan) { p.SlackS = new(1.0) },
	} {
		if reply, err := plan(admin, edit); err != nil || !reply.IdempotentReplay || reply.ID == "" {
			t.Errorf("%s: got %+v (%v)", name, reply, err)
		}
	}
	for name, edit := range map[string]func(*laterPlan){
		"with the new field":         func(p *laterPlan) { p.Priority = 9 },
		"with the new default given": func(p *laterPlan) { p.SlackS = new(7.0) },
		"in a new reference":         func(p *laterPlan) { p.Datum = "AGL" },
	} {
		if _, err := plan(admin, edit); !fault.Is(err, "idempotency_mismatch") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	admin.Agent = "another"
	if _, err := plan(admin, func(*laterPlan) {}); err == nil {
		t.Error("another agent got the reply")
	}
}
