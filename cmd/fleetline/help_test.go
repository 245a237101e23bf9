package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleWhoseFlagsExist(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, "fleetline ") {
			t.Errorf("`%s --help` has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", " ")) {
			words := strings.Fields(line)
			if len(words) == 0 || words[0] != "fleetline" {
				continue
			}
			shown, rest, err := cmd.Root().Find(words[1:])
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
			for _, word := range rest {
				if word == "|" {
					break
				}
				if flag, isFlag := strings.CutPrefix(word, "--"); isFlag && shown.Flag(strings.Split(flag, "=")[0]) == nil {
					t.Errorf("%s: there is no flag %s", line, word)
				}
			}
		}
		for _, child := range cmd.Commands() {
			walk(child)
		}
	}
	walk(rootCommand())
}
