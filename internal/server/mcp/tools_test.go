package mcp_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

const portClaim = `{"action":"record","idempotency_key":%q,"kind":"fact","text":"The gateway listens here.",
	"subject":"gateway","predicate":"port","value":%s}`

func TestFlightToolsAreListedOnlyForPilots(t *testing.T) {
	fleetline := apptest.Start(t)
	onBothTransports(t, func(t *testing.T, project string, open func(client.Client) session) {
		for role, want := range map[scope.Role]string{scope.Read: "recall remember", scope.Fly: "commit_route file_track get_receipt get_route plan_route recall remember update_route"} {
			list := open(fleetline.Agent(t, project, "agent", role)).request("tools/list", "{}")
			var names []string
			for _, tool := range list.Result.Tools {
				names = append(names, tool.Name)
				for _, combinator := range []string{"oneOf", "anyOf", "allOf"} {
					if tool.InputSchema[combinator] != nil {
						t.Errorf("%s has %s at its root", tool.Name, combinator)
					}
				}
				if reads := tool.Name == "recall" || strings.HasPrefix(tool.Name, "get_"); tool.Annotations.ReadOnlyHint != reads || tool.Description == "" {
					t.Errorf("%s has %+v and the description %q", tool.Name, tool.Annotations, tool.Description)
				}
			}
			if strings.Join(names, " ") != want || list.Result.CacheScope == "public" {
				t.Errorf("the %s role got %q, with the cache scope %q", role, names, list.Result.CacheScope)
			}
		}
	})
}

func TestSchemasHaveTheFieldsOfTheAPI(t *testing.T) {
	admin := apptest.Start(t).Admin
	type schema struct {
		Properties map[string]struct {
			Enum []any `json:"enum"`
		} `json:"properties"`
	}
	document := apptest.Get[struct {
		Components struct {
			Schemas map[string]schema `json:"schemas"`
		} `json:"components"`
	}](t, admin, "/openapi.json")
	requests := map[string]string{"recall": "memory.RecallRequest", "remember": "memory.RememberRequest", "plan_route": "airspace.PlanRequest"}
	for _, tool := range overHTTP(t, admin).request("tools/list", "{}").Result.Tools {
		if requests[tool.Name] == "" {
			continue
		}
		var ours schema
		if err := json.Unmarshal(tool.InputSchema["properties"], &ours.Properties); err != nil {
			t.Fatal(err)
		}
		if tool.Name == "plan_route" {
			delete(ours.Properties, "idempotency_key") // It travels in a header.
		}
		theirs := document.Components.Schemas[requests[tool.Name]]
		if got, want := slices.Sorted(maps.Keys(ours.Properties)), slices.Sorted(maps.Keys(theirs.Properties)); !slices.Equal(got, want) {
			t.Errorf("%s has %q, and the API %q", tool.Name, got, want)
		}
		for name, property := range theirs.Properties {
			if got := ours.Properties[name].Enum; !slices.Equal(got, property.Enum) {
				t.Errorf("%s.%s takes %q, and the API %q", tool.Name, name, got, property.Enum)
			}
		}
	}
}

func TestTheTextAloneTellsOfAConflict(t *testing.T) {
	fleetline := apptest.Start(t)
	onBothTransports(t, func(t *testing.T, project string, open func(client.Client) session) {
		one, other := open(fleetline.Agent(t, project, "agent-a")), open(fleetline.Agent(t, project, "agent-b"))
		first := one.call("remember", portClaim, project+"1", "9007199254740993")
		id := first.at("data.claim.id")
		first.want(t, "data.claim.value", "9007199254740993")
		first.wantText(t, "Claim "+id+" is active")
		one.call("remember", portClaim, project+"1", "9007199254740993").wantText(t, "committed before")

		dispute := []string{`"value":9007199254740993`, `"value":{"project":""}`, "agent-a", "agent-b", `"state":"open"`}
		other.call("remember", portClaim, project+"2", `{"project":""}`).wantText(t, append(dispute, "is disputed")...)
		one.call("recall", `{"action":"search","query":"gateway port"}`).wantText(t, append(dispute, "claim:"+id)...)
		one.call("recall", `{"action":"conflicts"}`).wantText(t, dispute...)
		one.call("recall", `{"action":"lookup","subject":"gateway","limit":1}`).wantText(t, "cursor: ", "There is more")
		one.call("recall", `{"action":"history","id":%s}`, id).wantText(t, "claim.recorded")
		one.call("recall", `{"action":"get","id":"absent"}`).wantText(t, "Nothing has that id")
		one.call("recall", `{"action":"search","query":"zxqv"}`).wantText(t, "No hits")
		one.call("recall", `{"action":"status"}`).wantText(t, "ready", "feature-hash")
	})
}

func TestStringifiedArgumentsReadAsNativeOnes(t *testing.T) {
	send := overHTTP(t, apptest.Start(t).Admin)
	written := send.call("remember", `{"action":"record","idempotency_key":"1","kind":"fact","text":"5","subject":"retry","predicate":"limit",
		"value":"5","confidence":"0.5","many_valued":"true","scope":"{}","valid_to":null,
		"support":"[{\"source_config_id\":\"c\",\"source\":\"s\",\"source_id\":\"7\"}]"}`)
	for path, want := range map[string]string{"value": `"5"`, "text": `"5"`, "confidence": "0.5", "many_valued": "true", "support.0.source_id": `"7"`} {
		written.want(t, "data.claim."+path, want)
	}
	send.call("recall", `{"action":"search","kind":"claim","query":"retry limit","limit":"5","scope":"{}"}`).want(t, "data.hits.0.claim.value", `"5"`)
	send.call("recall", `{"action":"get","id":%s.0,"limit":5.0}`, written.at("data.claim.id")).want(t, "data.claim.value", `"5"`)
	send.call("recall", `{"action":"search","query":"retry","limit":5.05}`).wantError(t, -32602, "limit")
	send.call("recall", `{"action":"search","query":"retry","limit":"five"}`).wantError(t, -32602, "limit")
}

func TestMisuseIsAnErrorAndARefusalIsAResult(t *testing.T) {
	fleetline := apptest.Start(t)
	onBothTransports(t, func(t *testing.T, project string, open func(client.Client) session) {
		send := open(fleetline.Agent(t, project, "agent"))
		id := send.call("remember", portClaim, project, "1").at("data.claim.id")
		send.call("remember", portClaim, project, "2").wantError(t, -32602, "idempotency_mismatch")
		send.call("remember", portClaim, "nul", `"\u0000"`).wantError(t, -32602, "value")
		send.call("recall", `{"action":"status","scope":{"project":"other"}}`).wantError(t, -32602, "scope.project")
		send.call("recall", `{"action":"status","tenant_id":"other"}`).wantError(t, -32602, "tenant_id")
		send.call("get_receipt", `{"receipt_id":"r","extra":1}`).wantError(t, -32602, "extra")
		send.call("get_receipt", `{"receipt_id":".."}`).want(t, "error.code", `"not_found"`)

		const supersede = `{"action":"supersede","idempotency_key":%q,"id":%s,"kind":"note","text":"newer"}`
		send.call("remember", supersede, project+"-first", id).want(t, "data.claim.state", `"active"`)
		send.call("remember", supersede, project+"-second", id).want(t, "error.status", "409")

		reader := open(fleetline.Agent(t, project, "reader", scope.Read))
		for tool, arguments := range map[string]string{"remember": note, "commit_route": `{"route_id":"r","idempotency_key":"k"}`} {
			refused := reader.call(tool, "%s", arguments)
			refused.wantText(t, "missing_role")
			if !refused.Result.IsError {
				t.Errorf("%s: %s", tool, refused.raw)
			}
		}
	})
	later := overStdio(t, always(fleetline.Admin), "2025-11-25").call("recall", `{"action":"search"}`)
	if later.wantText(t, "query"); !later.Result.IsError {
		t.Errorf("a later revision got %s", later.raw)
	}
	overStdio(t, always(fleetline.Admin.WithKey("wrong")), contractRevision).request("tools/list", "{}").wantError(t, -32602, "key")
}

func TestTwoServersWritingAtOnceLoseNothing(t *testing.T) {
	agent := apptest.Start(t).Admin
	var servers sync.WaitGroup
	for server := range 2 {
		send := overStdio(t, always(agent), contractRevision)
		servers.Go(func() {
			for n := range 20 {
				send.call("remember", `{"action":"record","idempotency_key":"%d-%d","kind":"note","text":"a note"}`, server, n)
			}
		})
	}
	servers.Wait()
	overHTTP(t, agent).call("recall", `{"action":"status"}`).want(t, "data.counts.current_claims", "40")
}

func TestAPilotPlansCommitsAndFetchesTheReceipt(t *testing.T) {
	fleetline := apptest.Start(t)
	departure := fleetline.Now()
	onBothTransports(t, func(t *testing.T, project string, open func(client.Client) session) {
		send := open(fleetline.Agent(t, project, "pilot"))
		departure = departure.Add(time.Hour)
		plan := func(vehicle string) answer {
			waypoints := fmt.Sprintf(`[{"lat":"12.97","lon":77.59,"alt_m":900,"time":%q},{"lat":12.97,"lon":77.60,"alt_m":900,"time":%q}]`,
				departure.Format(time.RFC3339), departure.Add(80*time.Second).Format(time.RFC3339))
			return send.call("plan_route", `{"idempotency_key":%q,"vehicle":{"id":%[1]q,"class":"medium-cargo"},"region":"ap-south-1",
				"altitude_reference":"W84","allow_maneuvers":"false","waypoints":%q}`, project+vehicle, waypoints)
		}
		const commit = `{"route_id":%s,"idempotency_key":%q}`
		first, rival := plan("-1"), plan("-2")
		first.wantText(t, "Nothing is reserved until commit_route", first.at("route_id"))

		committed := send.call("commit_route", commit, first.at("route_id"), project+"-c1")
		committed.want(t, "state", `"committed"`)
		committed.wantText(t, "trajectory", committed.at("receipt_id"), committed.at("token"))
		send.call("commit_route", commit, first.at("route_id"), project+"-c1").want(t, "idempotent_replay", "true")
		send.call("get_receipt", `{"receipt_id":%s}`, committed.at("receipt_id")).want(t, "receipt.route_id", first.at("route_id"))

		send.call("commit_route", commit, rival.at("route_id"), project+"-c2").wantText(t, "no_safe_route", "separation")

		plan("-3").wantText(t, "Blocked", "separation")

		update := `{"action":%q,"route_id":%s,"reason":""}`
		send.call("update_route", update, "outcome", first.at("route_id")).wantError(t, -32602, "must be activate")
		send.call("update_route", update, "cancel", first.at("route_id")).want(t, "state", `"cancelled"`)
		send.call("get_route", `{"route_id":%s}`, first.at("route_id")).wantText(t, "cancelled, and reserves nothing")
	})
}
