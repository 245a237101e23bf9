package memory

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/memory"
)

// timeFlag is a flag that holds a time with an offset, or the start of a local day.
type timeFlag struct{ into *time.Time }

func (timeFlag) Type() string { return "TIME" }

func (f timeFlag) String() string {
	if f.into == nil || f.into.IsZero() {
		return ""
	}
	return f.into.Format(time.RFC3339Nano)
}

func (f timeFlag) Set(text string) error {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.ParseInLocation(time.DateOnly, text, time.Local)
	}
	if err != nil {
		return errors.New("give a time with an offset, such as 2027-01-05T10:00:00Z, or a day, such as 2027-01-05")
	}
	// The zero time would not be sent.
	if at.IsZero() {
		at = at.Add(time.Nanosecond)
	}
	*f.into = at
	return nil
}

// addListFlags adds the flags that every list of memory takes.
func addListFlags(cmd *cobra.Command, request *client.RecallRequest, limit int) {
	cmd.Flags().IntVarP(&request.Limit, "limit", "n", limit, "how many to show, at most 100")
	cmd.Flags().StringVar(&request.Cursor, "cursor", "", "continue from where an earlier page ended")
	cmd.Flags().Var(timeFlag{&request.AsOf}, "as-of", "show claims and conflicts as they stood at this time")
	cmd.Flags().StringVar(&request.Subject, "subject", "", "only what is about this subject")
	cmd.Flags().StringVar(&request.Predicate, "predicate", "", "only what has this predicate")
}

// addFilterFlags adds the flags that narrow a search or a lookup.
func addFilterFlags(cmd *cobra.Command, request *client.RecallRequest) {
	flags := cmd.Flags()
	flags.Var(timeFlag{&request.Since}, "since", "only what dates from this time or day, or later")
	flags.Var(timeFlag{&request.Until}, "until", "only what dates from before this time or day")
	flags.StringVar(&request.Agent, "author", "", "only what this `AGENT` wrote")
	flags.StringVar((*string)(&request.ClaimKind), "claim-kind", "", "only claims of this kind, such as decision")
	flags.StringVar(&request.SourceIDPrefix, "path", "", "only chunks whose path or source id starts with this")
	flags.Func("facet", "only chunks with this `NAME=VALUE`; repeat it for other values or names", func(facet string) error {
		name, value, found := strings.Cut(facet, "=")
		if !found {
			return errors.New("give NAME=VALUE, such as team=billing")
		}
		if request.Facets == nil {
			request.Facets = map[string][]string{}
		}
		request.Facets[name] = append(request.Facets[name], value)
		return nil
	})
}

// changeCommand completes a command that applies action to the claim that its one argument names.
func changeCommand(action string, cmd *cobra.Command) *cobra.Command {
	request := client.RememberRequest{Action: action}
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if request.ID, err = parseID("the claim's id", args[0]); err != nil {
			return err
		}
		return remember(cmd, request)
	}
	addReasonFlag(cmd, &request)
	return command.Writes(cmd)
}

func addReasonFlag(cmd *cobra.Command, request *client.RememberRequest) {
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for the history (required)")
	_ = cmd.MarkFlagRequired("reason") // the flag exists
}

// parseID reads the id of a claim or a conflict. The error calls it what.
func parseID(what, text string) (client.ID, error) {
	id, err := memory.ParseID(what, text)
	return client.ID(id), err
}
