package input

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// AddYesFlag gives a command that calls Confirm its --yes.
func AddYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "go ahead without asking")
}

// Confirm asks a question, unless --yes was given, and fails on any answer but the accepted ones.
func Confirm(cmd *cobra.Command, question string, accepted ...string) error {
	if yes, _ := cmd.Flags().GetBool("yes"); yes {
		return nil
	}
	fmt.Fprint(cmd.ErrOrStderr(), question+" ")
	// Reading a terminal cannot be interrupted, so it has a goroutine of its own.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no input is no answer
		answers <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-answers:
		if slices.ContainsFunc(accepted, func(text string) bool { return strings.EqualFold(text, answer) }) {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errors.New("nothing was changed; --yes goes ahead without asking")
}
