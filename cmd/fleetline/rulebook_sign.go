package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

// signerKey is the file that a signer keeps to themselves.
type signerKey struct {
	Name   string `json:"name"`
	Secret string `json:"secret"`
}

func readSignerKey(cmd *cobra.Command, path string) (name string, key *signing.Key, err error) {
	file, err := readJSON[signerKey](cmd, path)
	if err != nil {
		return "", nil, fmt.Errorf("%w; --key takes the .key file that `fleetline rulebook keygen` wrote", err)
	}
	key, err = signing.KeyFromSecret(file.Secret, signing.ForRulebooks)
	return file.Name, key, err
}

// createJSON writes a file that must not exist yet.
func createJSON(path string, value any, mode fs.FileMode) error {
	encoded, err := wire.MarshalIndent(value)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; choose another name, or remove it first", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(append(encoded, '\n'))
	return errors.Join(err, file.Close())
}

func rulebookKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "keygen NAME",
		Short:   "Make a signer: NAME.key to keep, and NAME.pub to share",
		Example: "  fleetline rulebook keygen operations",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			private := signerKey{Name: filepath.Base(args[0]), Secret: signing.NewSecret()}
			key, err := signing.KeyFromSecret(private.Secret, signing.ForRulebooks)
			if err != nil {
				return err
			}
			public := rulebook.Signer{Name: private.Name, PublicKey: key.Public.X}
			if err := createJSON(args[0]+".key", private, 0o600); err != nil {
				return err
			}
			if err := createJSON(args[0]+".pub", public, 0o644); err != nil {
				return errors.Join(err, os.Remove(args[0]+".key"))
			}
			return showValue(cmd, public, func(out io.Writer, _ rulebook.Signer) {
				fmt.Fprintf(out, "Wrote %s.key, to keep secret, and %s.pub, to share.\n", args[0], args[0])
			})
		},
	}
}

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
		Example: `  fleetline rulebook propose --key operations.key --signer operations.pub --signer safety.pub --reason "First rulebook" --out root.json
  fleetline rulebook propose rules.json --key operations.key --reason "Wider separation"
  fleetline rulebook propose --revert-to 1 --key operations.key --reason "Too wide"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return propose(cmd, args, flags) },
	}
	cmd.Flags().StringVar(&flags.key, "key", "", "the author's .key file")
	cmd.Flags().StringVar(&flags.reason, "reason", "", "why the rules should change")
	cmd.Flags().StringVar(&flags.out, "out", "proposal.json", "the file to write")
	cmd.Flags().StringArrayVar(&flags.signers, "signer", nil, "a signer's .pub file; give all of them to replace the signers")
	cmd.Flags().IntVar(&flags.threshold, "threshold", 0, "how many must sign the next change (default as now, or 2)")
	cmd.Flags().Int64Var(&flags.revertTo, "revert-to", -1, "start from the rules of this earlier version")
	addTenantFlag(cmd)
	_ = cmd.MarkFlagRequired("key")    // the flag exists
	_ = cmd.MarkFlagRequired("reason") // the flag exists
	return cmd
}

func propose(cmd *cobra.Command, changes []string, flags proposalFlags) error {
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
		Author: author, Reason: flags.reason, ProposedAt: time.Now().UTC().Truncate(time.Second),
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
	deciding := chain.DecidingQuorum(proposal)
	if !slices.Contains(proposal.SignedBy(deciding), author) {
		return fmt.Errorf("%s is not the key of one of the signers who decide this: %s", flags.key, describeQuorum(deciding))
	}
	if err := createJSON(flags.out, proposal, 0o644); err != nil {
		return err
	}
	return showValue(cmd, proposal, func(out io.Writer, _ rulebook.Proposal) {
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
		if patch, err = readJSON[rulebook.Document](cmd, changes[0]); err != nil {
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
		signer, err := readJSON[rulebook.Signer](cmd, path)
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

func rulebookSignCommand() *cobra.Command {
	var keyPath string
	cmd := &cobra.Command{
		Use:     "sign PROPOSAL",
		Short:   "Add your signature to a proposal that you have read; needs no server",
		Example: "  fleetline rulebook sign proposal.json --key safety.key",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, key, err := readSignerKey(cmd, keyPath)
			if err != nil {
				return err
			}
			proposal, err := readJSON[rulebook.Proposal](cmd, args[0])
			if err != nil {
				return err
			}
			if err := proposal.Sign(key); err != nil {
				return err
			}
			// A rename leaves the earlier signatures whole if this is interrupted.
			signed := args[0] + "." + strings.ToLower(signing.NewSecret()[:8])
			if err := createJSON(signed, proposal, 0o644); err != nil {
				return err
			}
			if err := os.Rename(signed, args[0]); err != nil {
				return err
			}
			return showValue(cmd, proposal, func(out io.Writer, p rulebook.Proposal) {
				fmt.Fprintf(out, "%s signed %q by %s for tenant %s. Signatures so far: %d.\n",
					name, p.Statement.Reason, p.Statement.Author, p.Statement.Tenant, len(p.Signatures))
			})
		},
	}
	cmd.Flags().StringVar(&keyPath, "key", "", "your .key file")
	_ = cmd.MarkFlagRequired("key") // the flag exists
	return cmd
}
