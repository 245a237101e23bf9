package trust

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust"
)

func projectsDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete PROJECT",
		Short: "Delete a project's memory and keys for good",
		Long: `Delete a project's chunks, claims, conflicts, saved replies and keys for good.

Its routes, receipts and episodes stay, because other projects' proofs cite them,
and it may have no live booking. The ledger records the deletion. No server can
delete history, so this works on the database directly, as the migrator login.`,
		Example: "  fleetline projects delete ops",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			admin, err := whoDeletes(cmd)
			if err != nil {
				return err
			}
			return connect.WithDatabase(cmd, grants.Migrator, func(db *store.DB) error {
				deleter := app.NewDeleter(db)
				holdings, err := deleter.Inspect(cmd.Context(), admin.Tenant, args[0])
				if err != nil {
					return err
				}
				question := fmt.Sprintf("Project %s of tenant %s has %s. This cannot be undone.\nType its name to delete it:",
					holdings.Project, admin.Tenant, listHoldings(holdings))
				if err := input.Confirm(cmd, question, holdings.Project); err != nil {
					return err
				}
				if holdings, err = deleter.Delete(cmd.Context(), admin, holdings.Project); err != nil {
					return fmt.Errorf("%w; the project's keys may have been revoked, and the same command finishes the job", err)
				}
				return output.Value(cmd, holdings, describeDeletion)
			})
		},
	}
	cmd.Flags().String("tenant", scope.DefaultTenant, "the project's tenant, if no key says so")
	input.AddYesFlag(cmd)
	return cmd
}

// whoDeletes lets a key decide the tenant, so that its holder cannot delete another tenant's project of the same name by mistake.
func whoDeletes(cmd *cobra.Command) (scope.Caller, error) {
	tenant := command.String(cmd, "tenant")
	if !connect.HasKey(cmd) {
		return scope.Caller{Tenant: tenant, Project: scope.DefaultProject, Agent: "operator"}, nil
	}
	var holder client.Caller
	api, err := connect.TenantClient(cmd)
	if err == nil {
		holder, err = api.GetCaller(cmd.Context())
	}
	if err != nil {
		return scope.Caller{}, err
	}
	if cmd.Flags().Changed("tenant") && tenant != holder.Tenant {
		return scope.Caller{}, fmt.Errorf("the key belongs to tenant %q, not %q", holder.Tenant, tenant)
	}
	admin, err := command.Convert[scope.Caller](holder)
	if err != nil {
		return scope.Caller{}, err
	}
	// The key's own project may be the one that goes.
	admin.Project = scope.DefaultProject
	return admin, admin.Require(scope.Admin)
}

func listHoldings(h trust.Holdings) string {
	return fmt.Sprintf("%s, %s, %s and %s", output.Counted(h.Chunks, "chunk"), output.Counted(h.Claims, "claim"),
		output.Counted(h.Conflicts, "conflict"), output.Counted(h.Keys, "key"))
}

func describeDeletion(out io.Writer, h trust.Holdings) {
	fmt.Fprintf(out, "Deleted project %s: %s.\n", h.Project, listHoldings(h))
	if h.HasFlown() {
		fmt.Fprintf(out, "Its name cannot be used again: it stays with %s with any receipts, and %s. Other projects' proofs may cite them.\n",
			output.Counted(h.Routes, "route"), output.Counted(h.Episodes, "episode"))
	}
}
