package mcp_test

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/server/mcp"
)

func TestConfigurationIsInEachClientsForm(t *testing.T) {
	local := mcp.Target{Command: `/a"b/fleetline`, Arguments: []string{"mcp"}}
	remote := mcp.Target{URL: "https://h", Command: "fleetline", Arguments: []string{"mcp"}}
	cases := []struct {
		client string
		target mcp.Target
		want   string // without white space
	}{
		{"claude-code", local, `{"mcpServers":{"fleetline":{"args":["mcp"],"command":"/a\"b/fleetline","type":"stdio"}}}`},
		{"codex", local, `[mcp_servers.fleetline]command="/a\"b/fleetline"args=["mcp"]`},
		{"codex", remote, `[mcp_servers.fleetline]url="https://h/mcp"bearer_token_env_var="FLEETLINE_KEY"`},
		{"vscode", remote, `{"servers":{"fleetline":{"headers":{"Authorization":"Bearer${env:FLEETLINE_KEY}"},"type":"http","url":"https://h/mcp"}}}`},
		{"gemini", remote, `{"mcpServers":{"fleetline":{"headers":{"Authorization":"Bearer${FLEETLINE_KEY}"},"httpUrl":"https://h/mcp"}}}`},
		{"claude-desktop", remote, `{"mcpServers":{"fleetline":{"args":["mcp"],"command":"fleetline",` +
			`"env":{"FLEETLINE_KEY":"PASTE-YOUR-KEY-HERE","FLEETLINE_URL":"https://h"}}}}`},
	}
	for _, c := range cases {
		config, err := mcp.ConfigFor(c.client, c.target)
		if got := strings.Join(strings.Fields(config.Text), ""); err != nil || got != c.want {
			t.Errorf("%s: got %s (error %v), want %s", c.client, got, err, c.want)
		}
	}
	if _, err := mcp.ConfigFor("emacs", local); err == nil || !strings.Contains(err.Error(), "cursor") {
		t.Errorf("an unknown client gave %v", err)
	}
}
