package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
)

// adviceOnUnknownOutcome says how to find out whether a write happened, without making it twice.
func adviceOnUnknownOutcome(cmd *cobra.Command, key string) string {
	switch {
	case key == "" && cmd.CommandPath() == "fleetline keys create":
		return "If `fleetline keys list` shows a new key, revoke it, since its secret is lost. Then create another."
	case key == "" || cmd.Flags().Lookup(connect.IdempotencyKeyFlag) == nil:
		return "It is safe to run the command again."
	}
	command.Pin(cmd, connect.IdempotencyKeyFlag, key)
	sameInput := ""
	if slices.Contains(cmd.Flags().Args(), "-") {
		sameInput = ", with the same standard input"
	}
	return "Run this at any later time" + sameInput + ". It makes the write if it did not happen, and otherwise shows the first reply:\n  " + shellCommand(cmd)
}

// shellCommand returns a shell command that runs cmd again, with its flags as they now stand.
func shellCommand(cmd *cobra.Command) string {
	var flags []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if value == flag.NoOptDefVal && value != "" {
				flags = append(flags, "--"+flag.Name)
			} else {
				flags = append(flags, "--"+flag.Name+"="+quote(value))
			}
		}
	})
	var args []string
	for _, arg := range cmd.Flags().Args() {
		args = append(args, quote(arg))
	}
	words := slices.Concat(args, flags)
	if cmd.ArgsLenAtDash() >= 0 {
		words = slices.Concat(flags, []string{"--"}, args)
	}
	return cmd.CommandPath() + " " + strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// quote makes text one word for a shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '\'':
			quoted.WriteString(`'\''`)
		case unicode.IsControl(r) && r != '\n':
			// It cannot be printed, so the shell is asked to make it.
			quoted.WriteString(`'"$(printf '`)
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&quoted, `\%03o`, b)
			}
			quoted.WriteString(`')"'`)
		default:
			quoted.WriteRune(r)
		}
	}
	return "'" + quoted.String() + "'"
}
