package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var commandLine = regexp.MustCompile("(?m)(?:^ *|`|\\| |\\$\\()fleetline ([^`|#)\n]*)")

// checkCommands fails for each command in text that does not exist, or lacks a flag that it is given.
func checkCommands(t *testing.T, where, text string) {
	t.Helper()
	for _, match := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		shown, rest, _ := Root().Find(strings.Fields(match[1]))
		if shown.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			t.Errorf("%s: %s: there is no such command", where, match[0])
		}
		for _, word := range rest {
			flag, isFlag := strings.CutPrefix(word, "--")
			if name, _, _ := strings.Cut(flag, "="); isFlag && name != "help" && shown.Flag(name) == nil {
				t.Errorf("%s: %s: there is no flag %s", where, match[0], word)
			}
		}
	}
}

func TestEveryCommandHasAnExampleWhoseFlagsExist(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, "fleetline ") {
			t.Errorf("`%s --help` has no example", cmd.CommandPath())
		}
		checkCommands(t, cmd.CommandPath(), cmd.Example)
		for _, child := range cmd.Commands() {
			walk(child)
		}
	}
	walk(Root())
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	skills, _ := filepath.Glob("../../skills/*/SKILL.md")
	for _, page := range append(append(pages, skills...), "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		checkCommands(t, page, string(text))
	}
}
