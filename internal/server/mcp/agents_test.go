package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestBlankArgumentsReadAsAbsent(t *testing.T) {
	send := overHTTP(t, apptest.Start(t).Admin)
	const blanks = `"idempotency_key":"","valid_from":"","valid_to":"","polarity":0,"confidence":0,"many_valued":false,"conflict_id":0,"to":"0",
		"keep":[0],"expected_revision":0,"relation":"","scope":{"project":""},"support":[{"source":"","source_id":"","source_config_id":""}]`
	written := send.call("remember", `{"action":"record","kind":"fact","text":"No retries.","subject":"job","predicate":"retries","value":0,"id":0,%s}`, blanks)
	written.want(t, "data.claim.value", "0")
	written.want(t, "data.claim.confidence", "1")
	id := written.at("data.claim.id")
	send.call("recall", `{"action":"search","query":"retries","as_of":"","limit":0,"id":0,"subject":"","facets":{},"max_chars":0}`).
		want(t, "data.hits.0.chunk_id", `"claim:`+id+`"`)
	send.call("recall", `{"action":"lookup","query":"","max_per_source_id":0}`).want(t, "data.claims.0.id", id)
	send.call("remember", `{"action":"retract","id":%s,"reason":"wrong","text":"","value":0,%s}`, id, blanks).want(t, "data.claim.state", `"retracted"`)
}

func TestAWriteSaysWhatToDoAboutSimilarClaims(t *testing.T) {
	fleetline := apptest.Start(t)
	one, other := overHTTP(t, fleetline.Agent(t, "p", "agent-a")), overHTTP(t, fleetline.Agent(t, "p", "agent-b"))
	const record = `{"action":"record","kind":"decision","text":%q}`
	first := one.call("remember", record, "Releases are cut from the main branch.").at("data.claim.id")
	rival := other.call("remember", record, "Releases are cut from the stable branch.")
	rival.wantText(t, "action=dispute, id="+rival.at("data.claim.id"), first, "main branch")
	other.call("remember", `{"action":"dispute","id":%s,"to":%s,"reason":"one branch"}`, rival.at("data.claim.id"), first).wantText(t, "one branch", `"state":"open"`)
}

func TestTheBriefIsAToolAndAResource(t *testing.T) {
	fleetline := apptest.Start(t)
	onBothTransports(t, func(t *testing.T, project string, open func(client.Client) session) {
		send := open(fleetline.Agent(t, project, "agent"))
		send.call("remember", `{"action":"record","kind":"constraint","text":"Never force-push."}`)
		brief := send.call("recall", `{"action":"brief"}`)
		brief.wantText(t, "Constraints:\n- \"Never force-push.\"")
		listed, read := send.request("resources/list", "{}"), send.request("resources/read", `{"uri":"fleetline://brief"}`)
		if !strings.Contains(listed.raw, "fleetline://brief") || !strings.Contains(read.raw, "Never force-push.") {
			t.Errorf("listed %s and read %s", listed.raw, read.raw)
		}
	})
}

func TestEveryArgumentHasAType(t *testing.T) {
	for _, tool := range overHTTP(t, apptest.Start(t).Admin).request("tools/list", "{}").Result.Tools {
		var properties map[string]map[string]any
		if err := json.Unmarshal(tool.InputSchema["properties"], &properties); err != nil {
			t.Fatal(err)
		}
		for name, property := range properties {
			if property["type"] == nil {
				t.Errorf("%s.%s has no type", tool.Name, name)
			}
		}
	}
}
