package cli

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

// call sends one request to the instance and shows its reply.
func call[Reply any](cmd *cobra.Command, method, path string, body any, describe func(io.Writer, Reply)) error {
	api, err := connect(cmd)
	if err != nil {
		return err
	}
	reply, err := api.Send(cmd.Context(), method, path, body)
	return show(cmd, reply, err, describe)
}

// show prints what client.Send returned: as it came with --json, a refusal
// included, and otherwise through describe.
func show[Reply any](cmd *cobra.Command, reply []byte, err error, describe func(io.Writer, Reply)) error {
	if wantsJSON(cmd) {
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
	_, err = io.WriteString(cmd.OutOrStdout(), printable(text.String()))
	return err
}

// showValue prints the result of work that was done here, not by the API.
func showValue[Value any](cmd *cobra.Command, value Value, describe func(io.Writer, Value)) error {
	encoded, err := wire.Marshal(value)
	return show(cmd, encoded, err, describe)
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// printable keeps stored text from sending escape sequences to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// counted puts a number before a noun whose plural ends in s.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
