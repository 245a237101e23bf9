package instance

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
	"github.com/fleetline/fleetline/internal/store/schema"
)

func migrateCommand() *cobra.Command {
	type result struct {
		Applied []string `json:"applied"`
	}
	var regions []string
	var homes map[string]string
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Bring the database's tables, logins and grants up to date",
		Long: `Bring the database's tables, logins and grants up to date: the one at
FLEETLINE_DATABASE_URL, else the embedded one. It is safe to run again, twice
at once, and while Fleetline serves. "fleetline up" does the same as it starts.`,
		Example: "  fleetline migrate\n  fleetline migrate --regions ap-south-1,eu-west-1,us-east-1 --home harbour=eu-west-1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := connect.DataDir(cmd)
			if err != nil {
				return err
			}
			applied, err := standalone.Migrate(cmd.Context(), dir, connect.ExternalDatabaseURL(), cmd.ErrOrStderr())
			// A hosted deployment applies its own migrations, but this is the only way to spread it over regions.
			if len(regions)+len(homes) > 0 && (err == nil || errors.Is(err, schema.ErrHosted)) {
				err = schema.SpreadOverRegions(cmd.Context(), connect.ExternalDatabaseURL(), regions, homes)
			}
			if err != nil {
				return err
			}
			return output.Value(cmd, result{applied}, func(w io.Writer, done result) {
				for _, name := range done.Applied {
					fmt.Fprintln(w, "Applied", name)
				}
				fmt.Fprintln(w, "The database is up to date.")
			})
		},
	}
	cmd.Flags().StringSliceVar(&regions, "regions", nil, "CockroachDB only, untested on a cluster: spread over these regions, the primary first")
	cmd.Flags().StringToStringVar(&homes, "home", nil, "with --regions: TENANT=REGION, for a tenant whose rows live outside the primary")
	return cmd
}
