package instance

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local"
)

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a new data directory from a backup",
		Long: `Fill a new or empty data directory from a backup. Nothing is ever overwritten.
The keys that worked when the backup was taken work again, and its receipts verify.`,
		Example: "  fleetline restore fleet.zip --data-dir ./restored\n  fleetline up --data-dir ./restored",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := embeddedDataDir(cmd)
			if err != nil {
				return err
			}
			manifest, err := dir.Restore(cmd.Context(), args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return output.Value(cmd, manifest, func(w io.Writer, manifest local.Manifest) {
				fmt.Fprintf(w, "Restored the backup of %s into %s\n", manifest.TakenAt.Format(time.RFC3339), dir)
				fmt.Fprintf(w, "Start it with: fleetline up --data-dir %q\n", dir)
			})
		},
	}
}
