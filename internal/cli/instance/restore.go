package instance

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
	"github.com/fleetline/fleetline/internal/trust"
)

func restoreCommand() *cobra.Command {
	var options standalone.RestoreOptions
	var replaces string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a new data directory from a backup",
		Long: `Fill a new or empty data directory from a backup. Nothing is ever overwritten.

What the backed-up instance has since forgotten, removed, deleted, unpublished or
revoked stays so, if its data directory is still there, under any name. An edit is
not repeated: ingest edited files again.`,
		Example: "  fleetline restore fleet.zip --data-dir ./restored\n  fleetline up --data-dir ./restored",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := embeddedDataDir(cmd)
			if err == nil && replaces != "" {
				options.Replaces, err = local.FindDir(replaces)
			}
			if err != nil {
				return err
			}
			restored, err := standalone.Restore(cmd.Context(), dir, args[0], options, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return output.Value(cmd, restored, func(w io.Writer, restored standalone.Restored) {
				fmt.Fprintf(w, "Restored the backup of %s into %s\n\n", restored.TakenAt.Format(time.RFC3339), dir)
				describeWithdrawn(w, restored)
				describeLiveKeys(w, dir, restored.LiveKeys)
				fmt.Fprintf(w, "\nStart it with: fleetline up --data-dir %q\n", dir)
			})
		},
	}
	cmd.Flags().StringVar(&replaces, "replaces", "", "the data `DIR` of the instance that this replaces (default the one that was backed up)")
	cmd.Flags().BoolVar(&options.AsTaken, "as-taken", false, "also bring back what has since been forgotten, removed, deleted, unpublished or revoked")
	cmd.MarkFlagsMutuallyExclusive("replaces", "as-taken")
	return cmd
}

func describeWithdrawn(w io.Writer, restored standalone.Restored) {
	if restored.Replaces == "" {
		fmt.Fprintln(w, "It is as it was taken: whatever was later forgotten, removed, deleted, unpublished or revoked is back.")
		fmt.Fprintln(w, "If you still have the old data directory and do not want that, restore again with --replaces DIR.")
		return
	}
	fmt.Fprintf(w, "As in %s, it has %s. --as-taken would bring those back.\n", restored.Replaces, listWithdrawn(restored.Withdrawn))
}

func describeLiveKeys(w io.Writer, dir local.Dir, keys []trust.Key) {
	fmt.Fprintf(w, "These API keys are live. Before others can reach the instance, run `fleetline keys revoke ID --data-dir %q` on any that should not be:\n", dir)
	var rows output.Table
	for _, key := range keys {
		rows.Add(key.ID.String(), key.Tenant, key.Project, key.Agent, strings.Trim(fmt.Sprint(key.Roles), "[]"))
	}
	rows.PrintUnder(w, "None.", "ID", "TENANT", "PROJECT", "AGENT", "ROLES")
}
