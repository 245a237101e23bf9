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

const erasedTextWarning = `Warning: %s, so erased text may be back:
any claim that was forgotten since the backup, and anything removed or edited out of a file.
If you have the directory that was last in use, remove this restored one and restore again with --replaces DIR.
If not, forget and remove those things again, and ingest your files, before others can reach the instance.
Bookings made since the backup are gone too: tell their operators.

`

func restoreCommand() *cobra.Command {
	var options standalone.RestoreOptions
	var replaces string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a new data directory from a backup",
		Long: `Fill a new or empty data directory from a backup. Nothing is ever overwritten.

If the backed-up data directory is still there, under any name, what it has since
forgotten, deleted, unpublished or revoked stays so, and the backup's projects have their
ingested files as it last had them. Its newer zones are copied. Its other changes are lost,
and listed. The restore is refused while it has live bookings that the backup lacks.

Without that directory, all that was erased or edited out since the backup comes back.`,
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
			if restored.Replaces == "" && !options.AsTaken {
				fmt.Fprintf(cmd.ErrOrStderr(), erasedTextWarning, "the data directory that was backed up was not found")
			} else if restored.Stale {
				fmt.Fprintf(cmd.ErrOrStderr(), erasedTextWarning, restored.Replaces+" has lost events, or was replaced by an earlier restore")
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
	cmd.Flags().BoolVar(&options.AsTaken, "as-taken", false, "restore the backup exactly, with whatever has since been erased, edited out or revoked")
	dropBookingsFlag(cmd, &options.DropBookings)
	cmd.MarkFlagsMutuallyExclusive("replaces", "as-taken")
	return cmd
}

func describeWithdrawn(w io.Writer, restored standalone.Restored) {
	if restored.Replaces == "" {
		fmt.Fprintln(w, "It is as it was taken: whatever was later forgotten, removed, edited out, deleted, unpublished or revoked is back, and later bookings are gone.")
		return
	}
	fmt.Fprintf(w, "As in %s, it has %s. --as-taken would give the backup exactly.\n", restored.Replaces, listWithdrawn(restored.Withdrawn))
	describeLacks(w, restored.Lacks)
}

func describeLiveKeys(w io.Writer, dir local.Dir, keys []trust.Key) {
	fmt.Fprintf(w, "These API keys are live. Before others can reach the instance, run `fleetline keys revoke ID --data-dir %q` on any that should not be:\n", dir)
	var rows output.Table
	for _, key := range keys {
		rows.Add(key.ID.String(), key.Tenant, key.Project, key.Agent, strings.Trim(fmt.Sprint(key.Roles), "[]"))
	}
	rows.PrintUnder(w, "None.", "ID", "TENANT", "PROJECT", "AGENT", "ROLES")
}
