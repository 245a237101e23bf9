package api_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/airspace/terrain/terraintest"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust"
)

const codeword = "quokkaberry"

// walk is an instance in which one project has one of everything, and those who should not get at it.
type walk struct {
	*apptest.Instance
	t                           *testing.T
	log                         lockedBuffer
	holdings                    apptest.Contents
	otherProject, anotherTenant client.Client
	keys                        []string
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(data)
}

func startWalk(t *testing.T) *walk {
	w := &walk{t: t}
	w.Instance = apptest.Start(t, func(parts *app.Parts) {
		parts.Log = slog.New(slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	w.StartFeed(t)
	w.holdings = w.Fill(t, scope.DefaultTenant, "one", codeword, 1)
	w.otherProject = w.Agent(t, "two", "owner")
	w.anotherTenant = w.As(t, scope.Caller{Tenant: "other", Project: "one", Agent: "owner", Roles: scope.AllRoles()})
	w.keys = []string{w.holdings.Owner.Key, w.otherProject.Key, w.anotherTenant.Key}
	w.AwaitFeed(t)
	return w
}

// allBut is the owner's own agent, short of one role. An admin may end any flight, so without fly it is no admin either.
func (w *walk) allBut(role scope.Role, others ...scope.Role) client.Client {
	roles := slices.DeleteFunc(scope.AllRoles(), func(r scope.Role) bool {
		return r == role || slices.Contains(others, r) || role == scope.Fly && r == scope.Admin
	})
	return w.As(w.t, scope.Caller{Tenant: scope.DefaultTenant, Project: "one", Agent: "owner", Roles: roles})
}

func (w *walk) value(sql string) string { return dbtest.Value[string](w.t, w.Database.Admin(w.t), sql) }

// untouched runs attempts, and checks that they left the owner's project as it was and no key anywhere.
func (w *walk) untouched(attempts func()) {
	const ownersEvents = `SELECT count(*)::text FROM outbox WHERE tenant = 'default'
		AND (project = 'one' OR subject_id IN (SELECT subject_id FROM outbox WHERE tenant = 'default' AND project = 'one' AND audience <> 'tenant'))`
	before := w.value(ownersEvents)
	attempts()
	if after := w.value(ownersEvents); after != before {
		w.t.Errorf("the owner's project went from %s events to %s", before, after)
	}
	w.log.Lock()
	defer w.log.Unlock()
	kept := w.log.String() + w.value(`SELECT concat((SELECT string_agg(reply, '') FROM idempotency_keys),
		(SELECT string_agg(facts, '') FROM outbox))`)
	for _, key := range w.keys {
		if strings.Contains(kept, key) {
			w.t.Error("a key is in the log, a stored reply or an event")
		}
	}
	if !strings.Contains(w.log.String(), "status=401") || strings.Contains(w.log.String(), codeword) {
		w.t.Error("the log misses the refusals, or has a user's text")
	}
}

// try returns a request's status, once it has seen that the reply gives nothing away.
func (w *walk) try(caller client.Client, method, path string, body any) (int, string) {
	reply, err := caller.Send(w.t.Context(), method, path, body)
	status := http.StatusOK
	if err != nil {
		status, reply = client.ProblemOf(err).Status, client.ProblemOf(err).Body
	}
	for _, secret := range append([]string{codeword}, w.keys...) {
		if status == 0 || status >= 500 || bytes.Contains(reply, []byte(secret)) {
			w.t.Fatalf("%s %s gave %d, %v: %s", method, path, status, err, reply)
		}
	}
	return status, string(reply)
}

const pastLine = `[{"lat": 5, "lon": 5, "alt_m": 50, "time": "2026-01-01T12:00:00Z"}, {"lat": 5, "lon": 5.01, "alt_m": 50, "time": "2026-01-01T12:02:00Z"}]`

// target is one of the owner's things.
type target struct {
	id string
	// sharedInTenant things are open to other projects, as far as their roles go.
	sharedInTenant bool
}

func (w *walk) targets() map[string]target {
	owner, route := w.holdings.Owner, w.holdings.Route
	issued := apptest.Post[trust.IssuedKey](w.t, owner, "/v1/keys", trust.KeyRequest{Project: "one", Agent: codeword, Roles: []scope.Role{scope.Read}})
	w.keys = append(w.keys, issued.Key)
	w.As(w.t, scope.Caller{Tenant: scope.DefaultTenant, Project: "only-here", Agent: "a", Roles: []scope.Role{scope.Read}})
	apptest.Post[wire.Raw](w.t, owner, "/v1/episodes", wire.Raw(`{"id": "MEM-1", "title": "Merge", "region": "eu-west-1", "vehicle_class": "survey",
		"maneuver_id": "MANEUVER-07", "encounter": {"merge_angle_deg": 85, "closing_speed_mps": 18, "crosswind_kn": 0, "battery_pct": 47, "other_battery_pct": 47}}`))
	const layers = `"layers": [{"circle": {"center": {"lat": 5, "lon": 5}, "radius_m": 100}, "lower_m": 0, "upper_m": 100}]`
	apptest.Post[wire.Raw](w.t, owner, "/v1/zones", wire.Raw(`{"zones": [{"identifier": "Z", "restriction": "PROHIBITED", `+layers+`}]}`))
	apptest.Post[wire.Raw](w.t, owner, "/v1/corridors", wire.Raw(`{"name": "C", "capacity": 1, `+layers+`}`))
	apptest.Post[wire.Raw](w.t, owner, "/v1/sites", wire.Raw(`{"name": "`+codeword+`", "horizontal_separation_m": 8, "vertical_separation_m": 8, `+layers+`}`))
	apptest.Post[wire.Raw](w.t, owner, "/v1/vehicles", wire.Raw(`{"id": "V-1", "class": "`+codeword+`"}`))
	apptest.Post[wire.Raw](w.t, owner, "/v1/tracks", wire.Raw(`{"vehicle": {"id": "V-1"}, "altitude_reference": "W84", "planned": `+pastLine+`, "positions": `+pastLine+`}`))
	w.AwaitFeed(w.t)
	return map[string]target{
		"/v1/terrain/tiles/": {id: apptest.AddTerrain(w.t, owner, "Plain", terraintest.Grid(terrain.Box{North: 0.01, East: 0.01}, 3, terraintest.Flat(9))).ID},
		"/v1/vehicles/":      {id: "V-1"},
		"/v1/tracks/":        {id: w.value(`SELECT id FROM tracks`)},
		"/v1/keys/":          {id: issued.ID},
		"/v1/projects/":      {id: "only-here"},
		"/v1/routes/":        {id: route.RouteID},
		"/v1/receipts/":      {id: route.ReceiptID},
		"/v1/commands/":      {id: route.CommandID},
		"/v1/ledger/proofs/": {id: w.value(`SELECT id::text FROM outbox WHERE type = 'route.committed'`)},
		"/v1/zones/":         {id: w.value(`SELECT structure_id FROM structure_versions WHERE kind = 'zone'`)},
		"/v1/corridors/":     {id: w.value(`SELECT structure_id FROM structure_versions WHERE kind = 'corridor'`)},
		"/v1/sites/":         {id: w.value(`SELECT structure_id FROM structure_versions WHERE kind = 'site'`)},
		"/v1/episodes/":      {id: "MEM-1", sharedInTenant: true},
	}
}

func TestEveryRouteKeepsOutThoseWhoDoNotBelong(t *testing.T) {
	w := startWalk(t)
	targets := w.targets()
	open := []string{"/", "/docs", api.AssetPath, "/health", "/healthz", "/openapi.json", "/v1/sign-in"}
	// The first three read only what any key may see, and the others check a role for each action.
	forAnyKey := []string{"/v1/me", "/v1/me/project", "/v1/files/read", "/v1/terrain", "/v1/remember", "/mcp"}
	// Bodies that pass validation, so that a refusal is for who asks.
	bodies := map[string]any{
		"extend":    map[string]any{"waypoints": []any{map[string]any{"lat": 1, "lon": 10, "alt_m": 500, "time": w.Now().Add(2 * time.Hour)}}},
		"positions": map[string]any{"positions": []any{map[string]any{"lat": 1, "lon": 10, "alt_m": 500, "time": w.Now()}}},
		"outcome":   wire.Raw(`{"outcome": "safe"}`),
		"authorise": wire.Raw(`{"project": "one"}`),
		"review":    wire.Raw(`{"outcome": "rejected", "reason": "drifted"}`),
		"resolve":   wire.Raw(`{"outcome": "rejected", "reason": "drifted"}`),
	}
	w.untouched(func() {
		for _, route := range demo.RouteTable() {
			if route.Open {
				if !slices.Contains(open, route.Path) && !strings.HasPrefix(route.Path, "/.well-known/") {
					t.Errorf("%s needs no key", route.Pattern())
				}
				continue
			}
			prefix, _, hasID := strings.Cut(route.Path, "{id}")
			target, known := targets[prefix]
			if hasID && !known {
				t.Fatalf("%s names something that this test has no example of", route.Pattern())
			}
			path, body := strings.Replace(route.Path, "{id}", target.id, 1), bodies[route.Path[strings.LastIndex(route.Path, "/")+1:]]
			expect := func(who string, caller client.Client, refusals ...int) {
				if status, reply := w.try(caller, route.Method, path, body); len(refusals) > 0 && !slices.Contains(refusals, status) {
					t.Errorf("%s gave %s %d, want %v: %s", route.Pattern(), who, status, refusals, reply)
				}
			}
			expect("no key", w.Admin.WithKey(""), 401)
			expect("a wrong key", w.Admin.WithKey(w.holdings.Owner.Key+"A"), 401)
			if strings.HasSuffix(path, "/complete") || strings.HasSuffix(path, "/cancel") {
				route.Role = scope.Fly
			}
			if route.OrAdmin {
				expect("a wrong role", w.allBut(route.Role, scope.Admin), 403)
			} else if route.Role != "" {
				expect("a wrong role", w.allBut(route.Role), 403)
			} else if !slices.Contains(forAnyKey, route.Path) {
				t.Errorf("%s needs no role", route.Pattern())
			}
			switch {
			case !hasID:
				expect("another project", w.otherProject)
				expect("another tenant", w.anotherTenant)
			case !target.sharedInTenant:
				expect("another project", w.otherProject, 403, 404)
				fallthrough
			default:
				expect("another tenant", w.anotherTenant, 404)
			}
		}
	})
}

type toolList struct {
	Result struct {
		Tools []struct {
			Name   string `json:"name"`
			Schema struct {
				Properties struct {
					Action struct {
						Enum []string `json:"enum"`
					} `json:"action"`
				} `json:"properties"`
			} `json:"inputSchema"`
		} `json:"tools"`
	} `json:"result"`
}

// acceptsStreams adds the header that MCP asks of its clients.
type acceptsStreams struct{}

func (acceptsStreams) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set("Accept", "application/json, text/event-stream")
	return http.DefaultTransport.RoundTrip(request)
}

func overMCP(caller client.Client) client.Client {
	caller.HTTP = &http.Client{Transport: acceptsStreams{}}
	return caller
}

func TestEveryMCPActionKeepsOutThoseWhoDoNotBelong(t *testing.T) {
	w := startWalk(t)
	claims := strings.Split(w.value(`SELECT string_agg(id::text, ' ') FROM claims WHERE private_to = ''`), " ")
	claim, conflict := `"id": `+claims[0], w.value(`SELECT id::text FROM conflicts WHERE private_to = ''`)
	route := `"route_id": "` + w.holdings.Route.RouteID + `"`
	const draft = `"kind": "fact", "text": "a", "subject": "launch", "predicate": "codeword", "value": 1`
	// Those that name one of the owner's things must fail for a stranger. The rest may run in the stranger's own project.
	calls := map[string]struct {
		role      scope.Role
		arguments string
		mustFail  bool
	}{
		"recall search":         {scope.Read, `"query": "launch codeword"`, false},
		"recall get":            {scope.Read, claim + `, "kind": "claim"`, false},
		"recall lookup":         {scope.Read, `"subject": "launch"`, false},
		"recall conflicts":      {scope.Read, `"limit": 10`, false},
		"recall history":        {scope.Read, claim, false},
		"recall brief":          {scope.Read, `"max_chars": 6000`, false},
		"remember dispute":      {scope.Write, claim + `, "reason": "r", "to": ` + claims[1], true},
		"recall status":         {scope.Read, `"scope": {}`, false},
		"remember record":       {scope.Write, draft, false},
		"remember supersede":    {scope.Write, claim + ", " + draft, true},
		"remember retract":      {scope.Write, claim + `, "reason": "r"`, true},
		"remember forget":       {scope.Write, claim + `, "reason": "r"`, true},
		"remember relate":       {scope.Write, claim + `, "relation": "supports", "to": ` + claims[1], true},
		"remember resolve":      {scope.Review, `"reason": "r", "keep": [` + claims[0] + `], "conflict_id": ` + conflict, true},
		"plan_route ":           {scope.Fly, `"region": "eu-west-1"`, false},
		"commit_route ":         {scope.Fly, route, true},
		"get_route ":            {scope.Read, route, true},
		"update_route activate": {scope.Fly, route, true},
		"update_route divert":   {scope.Fly, route, true},
		"update_route complete": {scope.Fly, route, true},
		"update_route cancel":   {scope.Fly, route, true},
		"file_track ":           {scope.Fly, route + `, "altitude_reference": "W84", "positions": ` + pastLine, true},
		"get_receipt ":          {scope.Read, `"receipt_id": "` + w.holdings.Route.ReceiptID + `"`, true},
	}
	listed := apptest.Post[toolList](t, overMCP(w.holdings.Owner), "/mcp", wire.Raw(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`))
	walked := 0
	w.untouched(func() {
		for _, tool := range listed.Result.Tools {
			actions := tool.Schema.Properties.Action.Enum
			if len(actions) == 0 {
				actions = []string{""}
			}
			for _, action := range actions {
				call, known := calls[tool.Name+" "+action]
				if walked++; !known {
					t.Fatalf("this test has no example of %s %s", tool.Name, action)
				}
				attempt := func(who string, caller client.Client) (int, string) {
					arguments := call.arguments
					if action != "" {
						arguments += `, "action": "` + action + `"`
					}
					if call.role != scope.Read {
						arguments += fmt.Sprintf(`, "idempotency_key": "%s %d"`, who, walked)
					}
					return w.try(overMCP(caller), "POST", "/mcp", wire.Raw(
						`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "`+tool.Name+`", "arguments": {`+arguments+`}}}`))
				}
				if status, _ := attempt("no key", w.Admin.WithKey("")); status != 401 {
					t.Errorf("%s %s gave no key %d", tool.Name, action, status)
				}
				if _, reply := attempt("wrong role", w.allBut(call.role)); !strings.Contains(reply, "role") || !failed(reply) {
					t.Errorf("%s %s gave a wrong role %s", tool.Name, action, reply)
				}
				for who, stranger := range map[string]client.Client{"another project": w.otherProject, "another tenant": w.anotherTenant} {
					if _, reply := attempt(who, stranger); call.mustFail && (!failed(reply) || !strings.Contains(reply, "not found")) {
						t.Errorf("%s %s gave %s %s", tool.Name, action, who, reply)
					}
				}
			}
		}
	})
	if walked != len(calls) {
		t.Errorf("the tools list %d actions, and this test has %d", walked, len(calls))
	}
}

func failed(reply string) bool {
	return strings.Contains(reply, `"error":`) || strings.Contains(reply, `"isError":true`)
}
