package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/ledger"
)

const (
	firstReconnectPause = 250 * time.Millisecond
	maxReconnectPause   = 10 * time.Second
)

var errSeenEnough = errors.New("seen enough events")

// watcher keeps its place across connections.
type watcher struct {
	cmd    *cobra.Command
	cursor string
	types  []string
	count  int

	shown int
	// pause is the wait before the next attempt to connect. It is 0 until one has succeeded.
	pause time.Duration
}

func watchCommand() *cobra.Command {
	var w watcher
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
			if w.count < 0 {
				return errors.New("--count must not be negative")
			}
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			w.cmd = cmd
			return w.run(cmd.Context(), api)
		},
	}
	cmd.Flags().StringVar(&w.cursor, "since", ledger.Latest, "the cursor to start after; 0 is the beginning")
	cmd.Flags().StringSliceVar(&w.types, "type", nil, "show only these types, such as conflict.opened, or families, such as route")
	cmd.Flags().IntVar(&w.count, "count", 0, "exit after this many events")
	return cmd
}

func (w *watcher) run(ctx context.Context, api client.Client) error {
	for {
		err := api.Follow(ctx, w.cursor, w.print)
		status := client.ProblemOf(err).Status
		refused := status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
		switch {
		case errors.Is(err, errSeenEnough), ctx.Err() != nil:
			return nil
		case refused, w.pause == 0:
			return err
		case w.pause == firstReconnectPause:
			fmt.Fprintf(w.cmd.ErrOrStderr(), "Reconnecting after cursor %s: %s\n", w.cursor, output.Printable(err.Error()))
		}
		wait.For(ctx, w.pause)
		w.pause = min(2*w.pause, maxReconnectPause)
	}
}

func (w *watcher) print(page ledger.Page) error {
	if w.pause == 0 && !output.WantsJSON(w.cmd) {
		fmt.Fprintf(w.cmd.ErrOrStderr(), "Watching for %s; Ctrl-C stops.\n", cmp.Or(strings.Join(w.types, " and "), "events"))
	}
	w.pause = firstReconnectPause
	for _, event := range page.Events {
		if !w.wants(event.Type) {
			continue
		}
		if err := output.Value(w.cmd, event, describeEvent); err != nil {
			w.pause = 0 // reconnecting cannot mend the output
			return err
		}
		if w.shown++; w.shown == w.count {
			return errSeenEnough
		}
	}
	w.cursor = page.Cursor
	return nil
}

func (w *watcher) wants(eventType string) bool {
	family, _, _ := strings.Cut(eventType, ".")
	return len(w.types) == 0 || slices.Contains(w.types, eventType) || slices.Contains(w.types, family)
}

func describeEvent(out io.Writer, event ledger.Event) {
	fmt.Fprintf(out, "%6s  %s  %-20s %s", event.Cursor, event.CommittedAt.Format(time.RFC3339), event.Type, event.SubjectID)
	if event.Agent != "" {
		fmt.Fprintf(out, "  by %s", event.Agent)
	}
	fmt.Fprintln(out)
}
