package trust

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

func rulebookInspectCommand() *cobra.Command {
	var rulesOnly bool
	var root string
	cmd := &cobra.Command{
		Use:     "inspect [PROPOSAL]",
		Short:   "Show the rulebook's verified history, or what a proposal would change",
		Example: "  fleetline rulebook inspect\n  fleetline rulebook inspect proposal.json\n  fleetline rulebook inspect --rules > rules.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if rulesOnly && len(args) > 0 {
				return errors.New("--rules prints the rules in force, and takes no proposal")
			}
			chain, err := loadRulebook(cmd)
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("root") && (!chain.Bootstrapped() || !strings.EqualFold(root, chain.RootSHA256)):
				return fmt.Errorf("the root of tenant %s is %s, not %q; if yours is right, the history has been replaced: restore a backup",
					chain.Tenant, cmp.Or(chain.RootSHA256, "missing"), root)
			case len(args) > 0:
				return inspectProposal(cmd, chain, args[0])
			case rulesOnly:
				return output.Value(cmd, chain.InForce.Rules, describeRules)
			}
			return output.Value(cmd, chain, describeChain)
		},
	}
	cmd.Flags().BoolVar(&rulesOnly, "rules", false, "print only the rules in force, as JSON to edit")
	cmd.Flags().StringVar(&root, "root", "", "fail unless the root has this SHA-256")
	addTenantFlag(cmd)
	return cmd
}

func inspectProposal(cmd *cobra.Command, chain rulebook.Chain, path string) error {
	proposal, err := readProposal(cmd, path)
	if err != nil {
		return err
	}
	statement := proposal.Statement
	if statement.Tenant != chain.Tenant {
		return fmt.Errorf("%s is for tenant %s, not %s; use a key of that tenant, or --tenant", path, statement.Tenant, chain.Tenant)
	}
	review, err := app.RulebookSections().Review(chain, proposal)
	if err != nil {
		return err
	}
	return output.Value(cmd, review, func(out io.Writer, review rulebook.Review) {
		fmt.Fprintf(out, "%s proposes %q for tenant %s.\n", statement.Author, statement.Reason, statement.Tenant)
		describeDifferences(out, review)
		fmt.Fprintf(out, "Signed by %s.\n", cmp.Or(strings.Join(review.SignedBy, ", "), "nobody who decides it"))
		if review.Obstacle == "" {
			fmt.Fprintln(out, "It is ready to be put in force.")
		} else {
			fmt.Fprintf(out, "It cannot be put in force: %s.\n", review.Obstacle)
		}
	})
}

func describeDifferences(out io.Writer, review rulebook.Review) {
	if len(review.Differences) == 0 {
		fmt.Fprintf(out, "It changes nothing in version %d.\n", review.Against)
		return
	}
	fmt.Fprintf(out, "Changes to version %d:\n", review.Against)
	for _, difference := range review.Differences {
		fmt.Fprintf(out, "  %s: %s -> %s\n", difference.Field, cmp.Or(difference.From, "none"), cmp.Or(difference.To, "none"))
	}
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
