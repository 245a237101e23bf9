package trust

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust"
)

func tenantsCommand() *cobra.Command {
	return command.Parent("tenants", "Create tenants, through the database", &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a tenant, and print its first admin key",
		Example: "  fleetline tenants create harbour",
		Args:    cobra.ExactArgs(1),
		RunE:    issueTenantKey(trust.Tenants.Create),
	}, &cobra.Command{
		Use:     "recover NAME",
		Short:   "Print a new admin key for a tenant that has lost its own",
		Example: "  fleetline tenants recover harbour",
		Args:    cobra.ExactArgs(1),
		RunE:    issueTenantKey(trust.Tenants.Recover),
	})
}

func issueTenantKey(issue func(trust.Tenants, context.Context, string) (trust.IssuedKey, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return connect.WithDatabase(cmd, grants.Runtime, func(db *store.DB) error {
			issued, err := issue(app.NewTenants(db), cmd.Context(), args[0])
			if fault.Is(err, "not_found") {
				return fmt.Errorf("%w; check the name, or make it with `fleetline tenants create`", err)
			}
			if err != nil {
				return err
			}
			return output.Value(cmd, client.IssuedKey(issued), describeIssuedKey(cmd))
		})
	}
}
