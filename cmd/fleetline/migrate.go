package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
)

func migrateCommand() *cobra.Command {
	type result struct {
		Applied []string `json:"applied"`
	}
	return &cobra.Command{
		Use:   "migrate",
		Short: "Bring the database's tables, logins and grants up to date",
		Long: `Bring the database's tables, logins and grants up to date: the one at
FLEETLINE_DATABASE_URL, else the embedded one. It is safe to run again, twice
at once, and while Fleetline serves. "fleetline up" does the same as it starts.`,
		Example: "  fleetline migrate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := dataDir(cmd)
			if err != nil {
				return err
			}
			applied, err := app.MigrateLocal(cmd.Context(), dir, externalDatabaseURL(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return showValue(cmd, result{applied}, func(w io.Writer, done result) {
				for _, name := range done.Applied {
					fmt.Fprintln(w, "Applied", name)
				}
				fmt.Fprintln(w, "The database is up to date.")
			})
		},
	}
}
