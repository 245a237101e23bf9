package trust

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

const maxReasonBytes = 1000

type proposalFlags struct {
	key, reason, out string
	signers          []string
	threshold        int
	revertTo         int64
}

func rulebookProposeCommand() *cobra.Command {
	var flags proposalFlags
	cmd := &cobra.Command{
		Use:   "propose [CHANGES]",
		Short: "Draft the next rulebook, and sign it as its author",
		Long: `Draft the next rulebook, and sign it as its author.

The draft is the rulebook in force with CHANGES, a JSON file, merged in. The
first proposal names the signers, and goes to "bootstrap"; later ones go to "apply".`,
		Example: `  fleetline rulebook propose --key operations.key --signer operations.pub --signer safety.pub --reason "First rulebook" --output root.json
  fleetline rulebook propose rules.json --key operations.key --reason "Wider separation"
  fleetline rulebook propose --revert-to 1 --key operations.key --reason "Too wide" --output revert.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return propose(cmd, args, flags) },
	}
	cmd.Flags().StringVar(&flags.key, "key", "", "the author's .key file")
	cmd.Flags().StringVar(&flags.reason, "reason", "", "why the rules should change")
	cmd.Flags().StringVarP(&flags.out, "output", "o", "proposal.json", "the `FILE` to write")
	cmd.Flags().StringArrayVar(&flags.signers, "signer", nil, "a signer's .pub file; give all of them to replace the signers")
	cmd.Flags().IntVar(&flags.threshold, "threshold", 0, "how many must sign the next change (default as now, or 2)")
	cmd.Flags().Int64Var(&flags.revertTo, "revert-to", -1, "start from the rules of this earlier version")
	addTenantFlag(cmd)
	_ = cmd.MarkFlagRequired("key")    // the flag exists
	_ = cmd.MarkFlagRequired("reason") // the flag exists
	return cmd
}

func propose(cmd *cobra.Command, changes []string, flags proposalFlags) error {
	reason, err := wire.Label("--reason", flags.reason, maxReasonBytes)
	if err != nil {
		return err
	}
	author, key, err := readSignerKey(cmd, flags.key)
	if err != nil {
		return err
	}
	chain, err := loadRulebook(cmd)
	if err != nil {
		return err
	}
	statement := rulebook.Statement{
		Schema: rulebook.Schema, Tenant: chain.Tenant, Predecessor: chain.InForce.SHA256,
		Author: author, Reason: reason, ProposedAt: time.Now().UTC().Truncate(time.Second),
	}
	if statement.Rules, err = proposedRules(cmd, chain, changes, flags.revertTo); err != nil {
		return err
	}
	if statement.Quorum, err = proposedQuorum(cmd, chain, flags); err != nil {
		return err
	}
	proposal := rulebook.Proposal{Statement: statement}
	if err := proposal.Sign(key); err != nil {
		return err
	}
	review, err := app.RulebookSections().Review(chain, proposal)
	if err != nil {
		return err
	}
	deciding := chain.DecidingQuorum(proposal)
	if !slices.Contains(review.SignedBy, author) {
		return fmt.Errorf("%s is not the key of one of the signers who decide this: %s", flags.key, describeQuorum(deciding))
	}
	if err := createJSON(flags.out, proposal, 0o644); err != nil {
		return err
	}
	return output.Value(cmd, proposal, func(out io.Writer, _ rulebook.Proposal) {
		describeDifferences(out, review)
		fmt.Fprintf(out, "Wrote %s. It needs %s; pass it on for `fleetline rulebook sign`.\n", flags.out, describeQuorum(deciding))
	})
}

func proposedRules(cmd *cobra.Command, chain rulebook.Chain, changes []string, revertTo int64) (rules rulebook.Document, err error) {
	base := chain.InForce
	if revertTo >= 0 {
		versions := chain.Versions()
		i := slices.IndexFunc(versions, func(v rulebook.Version) bool { return v.Version == revertTo })
		if i < 0 {
			return nil, fmt.Errorf("there is no version %d; `fleetline rulebook inspect` lists them", revertTo)
		}
		base = versions[i]
	}
	var patch rulebook.Document
	if len(changes) > 0 {
		if patch, err = input.JSON[rulebook.Document](cmd, changes[0]); err != nil {
			return nil, err
		}
	}
	return app.RulebookSections().Amend(base.Rules, patch)
}

func proposedQuorum(cmd *cobra.Command, chain rulebook.Chain, flags proposalFlags) (rulebook.Quorum, error) {
	quorum := rulebook.Quorum{Threshold: 2}
	if chain.Bootstrapped() {
		quorum = chain.InForce.Proposal.Statement.Quorum
	}
	if cmd.Flags().Changed("threshold") {
		quorum.Threshold = flags.threshold
	}
	if len(flags.signers) > 0 {
		quorum.Signers = nil
	}
	for _, path := range flags.signers {
		signer, err := input.JSON[rulebook.Signer](cmd, path)
		if err == nil {
			signer.Name, err = rulebook.CheckName(path+": name", signer.Name)
		}
		if err != nil {
			return quorum, fmt.Errorf("%w; --signer takes a .pub file", err)
		}
		quorum.Signers = append(quorum.Signers, signer)
	}
	if err := quorum.Check(); err != nil {
		return quorum, fmt.Errorf("%w; see --signer and --threshold", err)
	}
	return quorum, nil
}
