package memory

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/memory"
)

// instant is a flag that holds a time with an offset, or nil while it is not given.
type instant struct{ into **time.Time }

func (instant) String() string { return "" }
func (instant) Type() string   { return "TIME" }

func (i instant) Set(text string) error {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return errors.New("give a time with an offset, such as 2027-01-05T10:00:00Z")
	}
	*i.into = &at
	return nil
}

// addListFlags adds the flags that every list of memory takes.
func addListFlags(cmd *cobra.Command, request *memory.RecallRequest, limit int) {
	request.Limit = cmd.Flags().IntP("limit", "n", limit, "how many to show, at most 100")
	cmd.Flags().StringVar(&request.Cursor, "cursor", "", "continue from where an earlier page ended")
	cmd.Flags().Var(instant{&request.AsOf}, "as-of", "show claims and conflicts as they stood at this time")
	cmd.Flags().StringVar(&request.Subject, "subject", "", "only what is about this subject")
	cmd.Flags().StringVar(&request.Predicate, "predicate", "", "only what has this predicate")
}

func addIdempotencyFlag(cmd *cobra.Command, request *memory.RememberRequest) {
	cmd.Flags().StringVar(&request.IdempotencyKey, "idempotency-key", "", "makes the command safe to repeat: with the same `KEY` it happens once")
}

// changeCommand completes a command that applies action to the claim that its one argument names.
func changeCommand(action string, cmd *cobra.Command) *cobra.Command {
	request := memory.RememberRequest{Action: action}
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if request.ID, err = memory.ParseID("the claim's id", args[0]); err != nil {
			return err
		}
		return remember(cmd, request)
	}
	addReasonFlag(cmd, &request)
	addIdempotencyFlag(cmd, &request)
	return cmd
}

func addReasonFlag(cmd *cobra.Command, request *memory.RememberRequest) {
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for the history (required)")
	_ = cmd.MarkFlagRequired("reason") // the flag exists
}
