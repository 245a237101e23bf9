package instance

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

func repeatWithdrawalsCommand() *cobra.Command {
	var dropBookings bool
	cmd := &cobra.Command{
		Use:   "repeat-withdrawals",
		Short: "Take out of a restored database what the old one had forgotten, removed or revoked",
		Long: `Take out of a restored database what the one that it replaces had since forgotten,
removed, deleted, unpublished or revoked, and copy its newer files and zones.
It then lists what the restored database lacks, and fails if that includes live bookings.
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
				var done repeated
				if done.Withdrawn, done.Lacks, err = app.RepeatWithdrawals(cmd.Context(), old, db); err != nil {
					return err
				}
				err := output.Value(cmd, done, func(w io.Writer, done repeated) {
					fmt.Fprintf(w, "The database has %s.\n", listWithdrawn(done.Withdrawn))
					describeLacks(w, done.Lacks)
				})
				if err != nil || dropBookings {
					return err
				}
				return done.Lacks.CheckBookings()
			})
		},
	}
	dropBookingsFlag(cmd, &dropBookings)
	return cmd
}

type repeated struct {
	app.Withdrawn
	Lacks app.Lacks `json:"lacks"`
}

func dropBookingsFlag(cmd *cobra.Command, drop *bool) {
	cmd.Flags().BoolVar(drop, "drop-bookings", false, "go on without the old instance's live bookings, whose airspace can then be booked again")
}

func listWithdrawn(done app.Withdrawn) string {
	return fmt.Sprintf("forgotten %s, copied %s and %s, removed %s, deleted %s, unpublished %s and revoked %s, %s and %s",
		output.Counted(done.ForgottenClaims, "claim"), output.Counted(done.CopiedChunks, "newer chunk"), output.Counted(done.CopiedZones, "newer zone"),
		output.Counted(done.RemovedChunks, "chunk"),
		output.Counted(done.DeletedProjects, "project"), output.Counted(done.UnpublishedProjects, "project"), output.Counted(done.RevokedKeys, "key"),
		output.Counted(done.RevokedAuthorisations, "zone authorisation"), output.Counted(done.RemovedSites, "site"))
}

// mayRevive says what is back for want of an event that takes away a right or trust.
var mayRevive = map[string]string{
	"rulebook.changed":   "earlier rules and signers are back",
	"rulebook.activated": "earlier rules and signers are back",
	"episode.reviewed":   "an episode may be verified again",
	"episode.resolved":   "an episode may be verified again",
	"claim.retracted":    "retracted claims stand again",
	"site.removed":       "a site stays, since restored bookings rely on it",
	"route.cancelled":    "cancelled bookings may be committed again",
	"track.removed":      "removed tracks are back",
}

func describeLacks(w io.Writer, lacks app.Lacks) {
	if len(lacks.Projects) > 0 {
		fmt.Fprintf(w, "\nIt lacks these newer projects, with their claims, keys and ingested files: %s\n", strings.Join(lacks.Projects, ", "))
	}
	if len(lacks.Changes) > 0 {
		fmt.Fprintln(w, "\nIt lacks these later changes. Make again those that you need:")
		for _, kind := range slices.Sorted(maps.Keys(lacks.Changes)) {
			fmt.Fprintln(w, strings.TrimSuffix(fmt.Sprintf("  %d %s: %s", lacks.Changes[kind], kind, mayRevive[kind]), ": "))
		}
	}
	if len(lacks.Bookings) > 0 {
		fmt.Fprintf(w, "\nIt does not hold these live bookings, so their operators must not fly them:\n%s", lacks.ListBookings())
	}
	fmt.Fprintln(w)
}
