package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// keyVariable is where remote configurations look for the key, so that it is in no file.
const keyVariable = "FLEETLINE_KEY"

// Target is how a client reaches Fleetline: by URL if that is set, else by running a command.
type Target struct {
	URL       string
	Command   string
	Arguments []string
}

// Config is what to paste, and where.
type Config struct {
	Client string `json:"client"`
	File   string `json:"file"`
	Text   string `json:"text"`
}

// A host is a program that runs agents.
type host struct {
	file string
	// serversKey holds the servers in a JSON file. It is empty for Codex, which reads TOML.
	serversKey string
	// urlKey names a remote server's address. It is empty if the file takes only commands.
	urlKey string
	// keyReference is how the file refers to keyVariable.
	keyReference string
	typed        bool
}

var hosts = map[string]host{
	"claude-code":    {file: ".mcp.json", serversKey: "mcpServers", urlKey: "url", keyReference: "${%s}", typed: true},
	"claude-desktop": {file: "claude_desktop_config.json", serversKey: "mcpServers"},
	"codex":          {file: "~/.codex/config.toml", urlKey: "url"},
	"cursor":         {file: ".cursor/mcp.json", serversKey: "mcpServers", urlKey: "url", keyReference: "${env:%s}"},
	"gemini":         {file: "~/.gemini/settings.json", serversKey: "mcpServers", urlKey: "httpUrl", keyReference: "${%s}"},
	"vscode":         {file: ".vscode/mcp.json", serversKey: "servers", urlKey: "url", keyReference: "${env:%s}", typed: true},
}

// Clients lists the clients that ConfigFor knows.
func Clients() []string { return slices.Sorted(maps.Keys(hosts)) }

// ConfigFor returns a client's configuration. It never holds a key.
func ConfigFor(client string, target Target) (Config, error) {
	host, known := hosts[client]
	if !known {
		return Config{}, fmt.Errorf("%q is not a known client; choose from %s", client, strings.Join(Clients(), ", "))
	}
	if host.serversKey == "" {
		return Config{Client: client, File: host.file, Text: target.toml()}, nil
	}
	text, err := wire.MarshalIndent(map[string]any{host.serversKey: map[string]any{"fleetline": host.entry(target)}})
	return Config{Client: client, File: host.file, Text: strings.TrimSpace(string(text))}, err
}

// EntryFor returns Fleetline's entry in the file of a known client that reads JSON, and the member that holds such entries.
func EntryFor(client string, target Target) (serversKey string, entry map[string]any) {
	return hosts[client].serversKey, hosts[client].entry(target)
}

func (h host) entry(target Target) map[string]any {
	entry, transport := map[string]any{"command": target.Command, "args": target.Arguments}, "stdio"
	switch {
	case target.URL != "" && h.urlKey == "":
		entry["env"] = map[string]string{"FLEETLINE_URL": target.URL, keyVariable: "PASTE-YOUR-KEY-HERE"}
	case target.URL != "":
		bearer := "Bearer " + fmt.Sprintf(h.keyReference, keyVariable)
		entry, transport = map[string]any{h.urlKey: target.URL + "/mcp", "headers": map[string]string{"Authorization": bearer}}, "http"
	}
	if h.typed {
		entry["type"] = transport
	}
	return entry
}

// toml relies on JSON's strings and arrays being TOML's too.
func (t Target) toml() string {
	const table = "[mcp_servers.fleetline]\n"
	if t.URL != "" {
		return fmt.Sprintf("%surl = %s\nbearer_token_env_var = %s", table, encode(t.URL+"/mcp"), encode(keyVariable))
	}
	return fmt.Sprintf("%scommand = %s\nargs = %s", table, encode(t.Command), encode(t.Arguments))
}
