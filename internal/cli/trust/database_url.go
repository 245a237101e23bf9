package trust

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

func databaseURLCommand() *cobra.Command {
	type login struct {
		URL string `json:"url"`
	}
	return &cobra.Command{
		Use:   "database-url LOGIN",
		Short: "Print one database login's URL, for a workstation or the public page",
		Long: `Print one database login's URL, for a workstation or the public page.

Run it as the database's administrator. The URL holds that login's password. It
is tried first, so the ceremony login must be enabled.`,
		Example: "  fleetline database-url ceremony\n  fleetline database-url audit",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			identity := grants.Identity(args[0])
			if !slices.Contains(grants.Identities(), identity) {
				return fmt.Errorf("name one of the logins: %v", grants.Identities())
			}
			return connect.WithDatabase(cmd, identity, func(db *store.DB) error {
				config := db.Pool.Config()
				if !strings.HasSuffix(config.ConnConfig.User, "_"+string(identity)) {
					return errors.New("FLEETLINE_DATABASE_URL must be that of the administrator who ran `fleetline migrate`")
				}
				return output.Value(cmd, login{config.ConnString()}, func(out io.Writer, found login) { fmt.Fprintln(out, found.URL) })
			})
		},
	}
}
