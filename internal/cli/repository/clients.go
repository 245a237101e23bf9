package repository

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/fleetline/fleetline/internal/server/mcp"
)

// An edit adds Fleetline to the text of one of a client's files, unless it is there already.
type edit struct {
	path, purpose string
	apply         func(text, project string) (string, error)
}

// VS Code runs the hooks in Claude Code's file, so a file of its own would give it the brief twice.
var claudeHook = hookEdit(".claude/settings.json", "claude-code")

// clientEdits lists the files that each client reads from a repository.
var clientEdits = map[string][]edit{
	"claude-code": {serverEdit(".mcp.json", "claude-code"), claudeHook},
	"codex":       {{".codex/config.toml", "MCP server", addCodexServer}, hookEdit(".codex/hooks.json", "codex")},
	"cursor":      {serverEdit(".cursor/mcp.json", "cursor"), {".cursor/hooks.json", "session-start hook", addCursorHook}},
	"gemini":      {serverEdit(".gemini/settings.json", "gemini"), hookEdit(".gemini/settings.json", "gemini")},
	"vscode":      {serverEdit(".vscode/mcp.json", "vscode"), claudeHook},
}

// Clients lists the clients that can be set up in a repository.
func Clients() []string { return slices.Sorted(maps.Keys(clientEdits)) }

// The files are committed, so they find the program on each machine's PATH.
const (
	program    = "fleetline"
	hookMarker = program + " hook "
)

func projectArgument(project string) string { return "--" + ProjectFlag + "=" + project }

func target(project string) mcp.Target {
	return mcp.Target{Command: program, Arguments: []string{"mcp", projectArgument(project)}}
}

func hookCommand(client, project string) string {
	return hookMarker + client + " " + projectArgument(project)
}

func editJSON(text string, change func(*document) error) (string, error) {
	parsed, err := parseDocument(text)
	if err != nil {
		return "", err
	}
	err = change(parsed)
	return parsed.String(), err
}

func serverEdit(path, client string) edit {
	return edit{path, "MCP server", func(text, project string) (string, error) {
		return editJSON(text, func(d *document) error {
			serversKey, entry := mcp.EntryFor(client, target(project))
			_, err := d.ensure(entry, serversKey, "fleetline")
			return err
		})
	}}
}

func hookEdit(path, client string) edit {
	return edit{path, "session-start hook", func(text, project string) (string, error) {
		return editJSON(text, func(d *document) error {
			hook := map[string]string{"type": "command", "command": hookCommand(client, project)}
			return d.appendUnless(hookMarker, map[string]any{"hooks": []any{hook}}, "hooks", "SessionStart")
		})
	}}
}

func addCursorHook(text, project string) (string, error) {
	return editJSON(text, func(d *document) error {
		if _, err := d.ensure(1, "version"); err != nil {
			return err
		}
		return d.appendUnless(hookMarker, map[string]string{"command": hookCommand("cursor", project)}, "hooks", "sessionStart")
	})
}

// addCodexServer appends a table, which leaves the rest of the file as it is.
func addCodexServer(text, project string) (string, error) {
	var settings struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(text), &settings); err != nil {
		return "", fmt.Errorf("it is not Codex's TOML: %w", err)
	}
	if _, present := settings.Servers["fleetline"]; present {
		return text, nil
	}
	config, err := mcp.ConfigFor("codex", target(project))
	if err != nil {
		return "", err
	}
	if text != "" {
		text = strings.TrimRight(text, "\n") + "\n\n"
	}
	// Codex passes a server only the variables that are named.
	text += config.Text + "\n" + `env_vars = ["FLEETLINE_URL", "FLEETLINE_KEY", "FLEETLINE_DATA_DIR"]` + "\n"
	if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
		return "", fmt.Errorf("the table [mcp_servers.fleetline] cannot be added to it: %w", err)
	}
	return text, nil
}
