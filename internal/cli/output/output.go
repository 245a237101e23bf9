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

// Value prints a result that was worked out here: through describe, or with --json as JSON.
func Value[T any](cmd *cobra.Command, value T, describe func(io.Writer, T)) error {
	if !WantsJSON(cmd) {
		return Text(cmd, value, describe)
	}
	encoded, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	return JSON(cmd, encoded)
}

// Text prints what describe writes, made safe for a terminal.
func Text[T any](cmd *cobra.Command, value T, describe func(io.Writer, T)) error {
	var text strings.Builder
	describe(&text, value)
	_, err := io.WriteString(cmd.OutOrStdout(), Printable(text.String()))
	return err
}

// JSON prints an encoded document, and a line break.
func JSON(cmd *cobra.Command, document []byte) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", bytes.TrimSpace(document))
	return err
}

// Failure returns err. With --json, it first prints the API's error reply, if err holds one.
func Failure(cmd *cobra.Command, err error) error {
	if problem := client.ProblemOf(err); problem.Code != "" && WantsJSON(cmd) {
		_ = JSON(cmd, problem.Body) // err matters more
	}
	return err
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

// Notes prints remarks on standard error, so that they are seen with --json too.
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
