package instance

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local"
)

func backupCommand() *cobra.Command {
	type result struct {
		Path           string `json:"path"`
		local.Manifest `json:",inline"`
	}
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Save this machine's database, keys and receipt archive in one file",
		Long: `Save this machine's database, keys and receipt archive in one zip file, as they
stood at one instant. Fleetline may be serving or stopped. FILE must be new;
without it, the backup is named after the time.`,
		Example: "  fleetline backup\n  fleetline backup fleet.zip",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := embeddedDataDir(cmd)
			if err != nil {
				return err
			}
			path := time.Now().UTC().Format("fleetline-20060102T150405Z.zip")
			if len(args) == 1 {
				path = args[0]
			}
			manifest, err := dir.Backup(cmd.Context(), path, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return output.Value(cmd, result{path, manifest}, func(w io.Writer, _ result) {
				fmt.Fprintf(w, "Backed up %s to %s\nIt holds the signing keys and the admin key: keep it private.\n", dir, path)
			})
		},
	}
}

// embeddedDataDir returns the data directory. It fails if the database is an external one, which a backup would leave out.
func embeddedDataDir(cmd *cobra.Command) (local.Dir, error) {
	if connect.ExternalDatabaseURL() != "" {
		return "", errors.New(cmd.Name() + " is for the embedded database, and FLEETLINE_DATABASE_URL names another: " +
			"unset it, or use that server's own backups and copy keys/ and archive/ of the data directory")
	}
	return connect.DataDir(cmd)
}
