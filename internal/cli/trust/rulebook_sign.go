package trust

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

func rulebookSignCommand() *cobra.Command {
	var keyPath string
	cmd := &cobra.Command{
		Use:     "sign PROPOSAL",
		Short:   "Add your signature to a proposal that you have read; needs no server",
		Example: "  fleetline rulebook sign proposal.json --key safety.key",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "-" {
				return errors.New("the signature is added to the proposal's file, so name that, not standard input")
			}
			name, key, err := readSignerKey(cmd, keyPath)
			if err != nil {
				return err
			}
			proposal, err := readProposal(cmd, args[0])
			if err != nil {
				return err
			}
			if err := proposal.CheckUnedited(); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if err := proposal.Sign(key); err != nil {
				return err
			}
			// The first rulebook lists its own signers, so the key can be checked here. A later one needs the server for that.
			if statement := proposal.Statement; statement.Predecessor == "" && !slices.Contains(proposal.SignedBy(statement.Quorum), name) {
				return fmt.Errorf("%s is not the key of one of the signers who decide this: %s", keyPath, describeQuorum(statement.Quorum))
			}
			// A rename leaves the earlier signatures whole if this is interrupted.
			signed := args[0] + "." + strings.ToLower(signing.NewSecret()[:8])
			if err := createJSON(signed, proposal, 0o644); err != nil {
				return err
			}
			if err := os.Rename(signed, args[0]); err != nil {
				return err
			}
			return output.Value(cmd, proposal, func(out io.Writer, p rulebook.Proposal) {
				fmt.Fprintf(out, "%s signed %q by %s for tenant %s. Signatures so far: %d.\n",
					name, p.Statement.Reason, p.Statement.Author, p.Statement.Tenant, len(p.Signatures))
			})
		},
	}
	cmd.Flags().StringVar(&keyPath, "key", "", "your .key file")
	_ = cmd.MarkFlagRequired("key") // the flag exists
	return cmd
}
