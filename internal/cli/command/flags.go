package command

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
)

// Writes gives a command that changes something its --idempotency-key. If such a command cannot
// learn whether its write happened, the user is told to run it again with that flag. So the
// request must follow from the arguments and flags alone: see [Pin].
func Writes(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String(connect.IdempotencyKeyFlag, "", "makes the command safe to repeat: with the same `KEY` it happens once")
	return cmd
}

// Pin sets a flag to a value that the command worked out, such as the time that +10m came to.
// The command line that is printed for another try then makes the same request.
func Pin(cmd *cobra.Command, flag, value string) {
	_ = cmd.Flags().Set(flag, value) // a string flag takes any value
}

// AddPageFlags gives a command that lists things its --limit and --cursor.
func AddPageFlags(cmd *cobra.Command, limit *int, cursor *string) {
	cmd.Flags().IntVar(limit, "limit", 0, "list at most `N`")
	cmd.Flags().StringVar(cursor, "cursor", "", "go on from an earlier page")
}

// Float returns a flag's value, or nil if it was not given.
func Float(cmd *cobra.Command, flag string) *float64 {
	value, err := cmd.Flags().GetFloat64(flag)
	if err != nil || !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}

// String returns a flag's value.
func String(cmd *cobra.Command, flag string) string {
	value, _ := cmd.Flags().GetString(flag) // empty if the command has no such flag
	return value
}
