package trust

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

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
	proposal, err := readProposal(cmd, path)
	switch isRoot := proposal.Statement.Predecessor == ""; {
	case err != nil:
		return err
	case isRoot && !asRoot:
		return fmt.Errorf("%s is a root, and pinning one cannot be undone; to go ahead, run `fleetline rulebook bootstrap`", path)
	case asRoot && !isRoot:
		return fmt.Errorf("%s succeeds another rulebook; run `fleetline rulebook apply`", path)
	}
	return connect.WithDatabase(cmd, grants.Ceremony, func(db *store.DB) error {
		activation, err := app.NewRulebook(db).Activate(cmd.Context(), proposal)
		if err != nil {
			return err
		}
		return output.Value(cmd, activation, func(out io.Writer, done rulebook.Activation) {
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
