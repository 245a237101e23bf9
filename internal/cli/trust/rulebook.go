package trust

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

func rulebookCommand() *cobra.Command {
	return command.Parent("rulebook", "Govern the safety policy and the memory rules",
		rulebookInspectCommand(), rulebookSetCommand(), rulebookKeygenCommand(), rulebookProposeCommand(),
		rulebookSignCommand(), rulebookBootstrapCommand(), rulebookApplyCommand())
}

func addTenantFlag(cmd *cobra.Command) {
	cmd.Flags().String("tenant", "", "read this tenant's rulebook from the database, not the key's tenant's from the API")
}

// loadRulebook asks the API, unless this is a workstation that has only a
// database credential, or a tenant is named.
func loadRulebook(cmd *cobra.Command) (chain rulebook.Chain, err error) {
	tenant, _ := cmd.Flags().GetString("tenant")
	if address, _ := connect.RemoteURL(); tenant == "" && (address != "" || connect.ExternalDatabaseURL() == "") {
		api, err := connect.Client(cmd)
		if err != nil {
			return chain, err
		}
		// Signatures are checked here, so the reply is decoded as it came.
		var reply []byte
		_, err = api.Capture(&reply).GetRulebook(cmd.Context())
		return client.Decode[rulebook.Chain](reply, err)
	}
	if tenant == "" {
		tenant = scope.DefaultTenant
	}
	err = connect.WithDatabase(cmd, grants.Audit, func(db *store.DB) error {
		if err := app.RequireTenant(cmd.Context(), db, tenant); err != nil {
			return err
		}
		chain, err = app.NewRulebook(db).Inspect(cmd.Context(), tenant)
		return err
	})
	return chain, err
}

func readProposal(cmd *cobra.Command, path string) (rulebook.Proposal, error) {
	proposal, err := input.JSON[rulebook.Proposal](cmd, path)
	if err == nil && proposal.Statement.Schema != rulebook.Schema {
		err = fmt.Errorf("%s: statement.schema is not %s", path, rulebook.Schema)
	}
	if err != nil {
		return proposal, fmt.Errorf("%w; give the file that `fleetline rulebook propose` wrote", err)
	}
	return proposal, nil
}

func describeQuorum(quorum rulebook.Quorum) string {
	var names []string
	for _, signer := range quorum.Signers {
		names = append(names, signer.Name)
	}
	return fmt.Sprintf("%d of %s", max(quorum.Threshold, 2), strings.Join(names, ", "))
}
