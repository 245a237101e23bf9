package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

func rulebookCommand() *cobra.Command {
	return parent("rulebook", "Govern the safety policy and the memory rules",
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
	if address, _ := remoteURL(); tenant == "" && (address != "" || externalDatabaseURL() == "") {
		api, err := connect(cmd)
		if err != nil {
			return chain, err
		}
		return client.Get[rulebook.Chain](cmd.Context(), api, "/v1/rulebook")
	}
	if tenant == "" {
		tenant = scope.DefaultTenant
	}
	err = withDatabase(cmd, grants.Audit, func(db *store.DB) error {
		chain, err = app.NewRulebook(db).Inspect(cmd.Context(), tenant)
		return err
	})
	return chain, err
}

func rulebookInspectCommand() *cobra.Command {
	var rulesOnly bool
	var root string
	cmd := &cobra.Command{
		Use:     "inspect",
		Short:   "Show the rulebook in force and its verified history",
		Example: "  fleetline rulebook inspect\n  fleetline rulebook inspect --rules > rules.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chain, err := loadRulebook(cmd)
			switch {
			case err != nil:
				return err
			case root != "" && root != chain.RootSHA256:
				return fmt.Errorf("the root is %q, not the one you pinned; someone has rewritten the database, so restore it from a backup", chain.RootSHA256)
			case rulesOnly:
				return showValue(cmd, chain.InForce.Rules, describeRules)
			}
			return showValue(cmd, chain, describeChain)
		},
	}
	cmd.Flags().BoolVar(&rulesOnly, "rules", false, "print only the rules in force, as JSON to edit")
	cmd.Flags().StringVar(&root, "root", "", "fail unless the root has this SHA-256")
	addTenantFlag(cmd)
	return cmd
}

func describeRules(out io.Writer, rules rulebook.Document) {
	encoded, _ := wire.MarshalIndent(rules) // it has just been decoded
	fmt.Fprintf(out, "%s\n", encoded)
}

func describeChain(out io.Writer, chain rulebook.Chain) {
	fmt.Fprintf(out, "Tenant %s runs on rulebook version %d.\n", chain.Tenant, chain.InForce.Version)
	if chain.Bootstrapped() {
		fmt.Fprintf(out, "Root %s\nA change needs %s.\n\n", chain.RootSHA256, describeQuorum(chain.InForce.Proposal.Statement.Quorum))
	} else {
		fmt.Fprint(out, "It is not bootstrapped, so an admin key can change it.\n\n")
	}
	for _, version := range chain.Versions() {
		at := version.ActivatedAt.Format(time.RFC3339)
		switch {
		case version.Version == 0:
			fmt.Fprintln(out, "   0  built in")
		case version.Proposal == nil:
			fmt.Fprintf(out, "%4d  %s  changed by an admin\n", version.Version, at)
		default:
			fmt.Fprintf(out, "%4d  %s  signed by %s: %s\n",
				version.Version, at, strings.Join(version.SignedBy, ", "), version.Proposal.Statement.Reason)
		}
	}
	for _, rejected := range chain.Rejected {
		fmt.Fprintf(out, "%4d  REJECTED, and without force: %s\n", rejected.Version, rejected.Reason)
	}
}

func describeQuorum(quorum rulebook.Quorum) string {
	var names []string
	for _, signer := range quorum.Signers {
		names = append(names, signer.Name)
	}
	return fmt.Sprintf("%d of %s", max(quorum.Threshold, 2), strings.Join(names, ", "))
}

func rulebookSetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set CHANGES",
		Short: "Change the rules with an admin key, until the rulebook is bootstrapped",
		Long: `Change the rules with an admin key, until the rulebook is bootstrapped.

CHANGES is a JSON file, or - for standard input. It need hold only what changes.`,
		Example: "  fleetline rulebook inspect --rules > rules.json\n  fleetline rulebook set rules.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			patch, err := readJSON[rulebook.Document](cmd, args[0])
			if err != nil {
				return err
			}
			return call(cmd, http.MethodPost, "/v1/rulebook", patch, func(out io.Writer, change rulebook.Change) {
				fmt.Fprintf(out, "Rulebook version %d is in force.\n", change.Version)
			})
		},
	}
}

func rulebookBootstrapCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "bootstrap PROPOSAL",
		Short:   "Pin a tenant's first signed rulebook, for good",
		Example: "  fleetline ceremony enable\n  fleetline rulebook bootstrap root.json",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return activateProposal(cmd, args[0], true) },
	}
}

func rulebookApplyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "apply PROPOSAL",
		Short:   "Put a signed successor in force",
		Example: "  fleetline ceremony enable\n  fleetline rulebook apply proposal.json",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return activateProposal(cmd, args[0], false) },
	}
}

func activateProposal(cmd *cobra.Command, path string, asRoot bool) error {
	proposal, err := readJSON[rulebook.Proposal](cmd, path)
	switch isRoot := proposal.Statement.Predecessor == ""; {
	case err != nil:
		return err
	case isRoot && !asRoot:
		return fmt.Errorf("%s is a root, and pinning one cannot be undone; to go ahead, run `fleetline rulebook bootstrap`", path)
	case asRoot && !isRoot:
		return fmt.Errorf("%s succeeds another rulebook; run `fleetline rulebook apply`", path)
	}
	return withDatabase(cmd, grants.Ceremony, func(db *store.DB) error {
		activation, err := app.NewRulebook(db).Activate(cmd.Context(), proposal)
		if err != nil {
			return err
		}
		return showValue(cmd, activation, func(out io.Writer, done rulebook.Activation) {
			switch {
			case done.Repeat:
				fmt.Fprintf(out, "This proposal is already version %d. Nothing changed.\n", done.Version.Version)
			case asRoot:
				fmt.Fprintf(out, "Rulebook version %d is in force. Keep its root somewhere else, for `inspect --root`:\n%s\n", done.Version.Version, done.SHA256)
			default:
				fmt.Fprintf(out, "Rulebook version %d is in force.\n", done.Version.Version)
			}
		})
	})
}
