package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

type watchFlags struct {
	since string
	types []string
	count int
}

func watchCommand() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print events as they happen",
		Long: `Print the events that your key may see as they happen, one a line.

If the connection drops, it reconnects where it left off, so that no event is
lost or repeated. Each line starts with a cursor that --since accepts.
With --since 0 it starts at the first event, which also shows what types there are.`,
		Example: "  fleetline watch\n  fleetline watch --type conflict.opened --count 1 --json\n  fleetline watch --since 0 --type route",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.count < 0 {
				return errors.New("--count must not be negative")
			}
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			return watch(cmd, api, flags)
		},
	}
	cmd.Flags().StringVar(&flags.since, "since", client.Latest, "the cursor to start after; 0 is the beginning")
	cmd.Flags().StringSliceVar(&flags.types, "type", nil, "show only these types, such as conflict.opened, or families, such as route")
	cmd.Flags().IntVar(&flags.count, "count", 0, "exit after this many events")
	return cmd
}

func watch(cmd *cobra.Command, api client.Client, flags watchFlags) error {
	cursor, opened, connected, shown := flags.since, false, false, 0
	api.OnRetry = func(cause error, _ time.Duration) {
		if connected {
			fmt.Fprintf(cmd.ErrOrStderr(), "Reconnecting after cursor %s: %s\n", cursor, output.Printable(cause.Error()))
		}
		connected = false
	}
	for page, err := range api.WatchPages(cmd.Context(), flags.since) {
		switch {
		case cmd.Context().Err() != nil:
			return nil // Ctrl-C is how watching usually ends
		case err != nil:
			return err
		case !opened && !output.WantsJSON(cmd):
			fmt.Fprintf(cmd.ErrOrStderr(), "Watching for %s; Ctrl-C stops.\n", cmp.Or(strings.Join(flags.types, " and "), "events"))
		}
		cursor, opened, connected = page.Cursor, true, true
		for _, event := range page.Events {
			if !flags.wants(event.Type) {
				continue
			}
			if err := output.Value(cmd, event, describeEvent); err != nil {
				return err
			}
			if shown++; shown == flags.count {
				return nil
			}
		}
	}
	return nil
}

func (flags watchFlags) wants(eventType string) bool {
	family, _, _ := strings.Cut(eventType, ".")
	return len(flags.types) == 0 || slices.Contains(flags.types, eventType) || slices.Contains(flags.types, family)
}

func describeEvent(out io.Writer, event client.Event) {
	fmt.Fprintf(out, "%15s  %s  %-20s %s", event.Cursor, event.CommittedAt.Format(time.RFC3339), event.Type, event.SubjectID)
	if event.Agent != "" {
		fmt.Fprintf(out, "  by %s", event.Agent)
	}
	fmt.Fprintln(out)
}
