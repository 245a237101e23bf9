// Package output prints the results of commands: as text for people, or as JSON with --json.
package output

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Reply prints what client.Send returned: as it came with --json, a refusal
// included, and otherwise through describe.
func Reply[Reply any](cmd *cobra.Command, reply []byte, err error, describe func(io.Writer, Reply)) error {
	if WantsJSON(cmd) {
		if err != nil {
			reply = client.ProblemOf(err).Body
		}
		if reply = bytes.TrimSpace(reply); len(reply) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "%s\n", reply)
		}
		return err
	}
	decoded, err := client.Decode[Reply](reply, err)
	if err != nil {
		return err
	}
	var text strings.Builder
	describe(&text, decoded)
	_, err = io.WriteString(cmd.OutOrStdout(), Printable(text.String()))
	return err
}

// Value prints the result of work that was done here, not by the API.
func Value[Value any](cmd *cobra.Command, value Value, describe func(io.Writer, Value)) error {
	encoded, err := wire.Marshal(value)
	return Reply(cmd, encoded, err, describe)
}

// WantsJSON reports whether --json was given.
func WantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// Printable keeps stored text from sending escape sequences to the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Counted puts a number before a noun whose plural ends in s.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Notes uses standard error, so that notes are seen with --json too.
func Notes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintf(cmd.ErrOrStderr(), "Note: %s.\n", Printable(note))
	}
}

// NextPage says how to get the next page of a list, if there may be one.
func NextPage(w io.Writer, cursor string) {
	if cursor != "" {
		fmt.Fprintf(w, "\nThere may be more: add --cursor %s\n", cursor)
	}
}
