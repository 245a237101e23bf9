package instance

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

func repeatWithdrawalsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "repeat-withdrawals",
		Short: "Take out of a restored database what the old one had forgotten, removed or revoked",
		Long: `Take out of a restored database what the one that it replaces had since forgotten,
removed, deleted, unpublished or revoked, and copy the files that it had since ingested.
"fleetline restore" does this for the embedded database.

It reads FLEETLINE_OLD_DATABASE_URL, for which the audit login is enough, and changes
FLEETLINE_DATABASE_URL as the migrator login. It is safe to run again.`,
		Example: "  fleetline migrate\n  fleetline repeat-withdrawals",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			url := os.Getenv("FLEETLINE_OLD_DATABASE_URL")
			if url == "" {
				return errors.New("set FLEETLINE_OLD_DATABASE_URL to the database that was replaced")
			}
			old, err := store.Open(cmd.Context(), url)
			if err != nil {
				return fmt.Errorf("read the database at FLEETLINE_OLD_DATABASE_URL: %w", err)
			}
			defer old.Close()
			return connect.WithDatabase(cmd, grants.Migrator, func(db *store.DB) error {
				done, err := app.RepeatWithdrawals(cmd.Context(), old, db)
				if err != nil {
					return err
				}
				return output.Value(cmd, done, func(w io.Writer, done app.Withdrawn) {
					fmt.Fprintf(w, "The database has %s.\n", listWithdrawn(done))
				})
			})
		},
	}
}

func listWithdrawn(done app.Withdrawn) string {
	return fmt.Sprintf("forgotten %s, copied %s, removed %s, deleted %s, unpublished %s and revoked %s",
		output.Counted(done.ForgottenClaims, "claim"), output.Counted(done.CopiedChunks, "newer chunk"), output.Counted(done.RemovedChunks, "chunk"),
		output.Counted(done.DeletedProjects, "project"), output.Counted(done.UnpublishedProjects, "project"), output.Counted(done.RevokedKeys, "key"))
}
