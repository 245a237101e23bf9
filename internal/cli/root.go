// Package cli is the command tree of the fleetline program.
//
// Each group in the help is a package below this one, with a file for each verb. They share
// command, connect, input and output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/agents"
	"github.com/fleetline/fleetline/internal/cli/airspace"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/demo"
	"github.com/fleetline/fleetline/internal/cli/instance"
	"github.com/fleetline/fleetline/internal/cli/ledger"
	"github.com/fleetline/fleetline/internal/cli/memory"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/cli/trust"
)

// Main runs the command that the process was given, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := Execute(ctx, Root()); err != nil {
		fmt.Fprintln(os.Stderr, "fleetline:", err)
		return 1
	}
	return 0
}

// Execute runs a command tree. Its error is the message for the user, with advice on what to do.
func Execute(ctx context.Context, root *cobra.Command) error {
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil {
		return errors.New(output.Printable(withAdvice(cmd, err)))
	}
	return nil
}

// Root returns the whole command tree.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "fleetline",
		Short: "Shared memory and shared commitments for fleets",
		Long: `Shared memory and shared commitments for fleets.

Commands use the instance at FLEETLINE_URL with FLEETLINE_KEY. Without those
they use this machine's own, and start it if it is not running. In a repository
that "fleetline init" has set up, they then work in its project.`,
		Example:       "  fleetline up\n  fleetline ingest docs/\n  fleetline recall \"how are conflicts resolved?\"",
		Version:       currentBuild().String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		Args:          cobra.NoArgs,
		RunE:          command.ShowHelp,
	}
	root.PersistentFlags().Bool("json", false, "print the API's reply alone")
	root.PersistentFlags().Bool(connect.DemoFlag, false, "act in the local demo tenant, not your own")
	root.PersistentFlags().String(connect.ProjectFlag, "", "as an admin, work in this project (default the key's, or with no key, this repository's)")
	root.PersistentFlags().String("data-dir", "", "the local instance's folder (default $FLEETLINE_DATA_DIR, else one per user)")
	_ = root.MarkPersistentFlagDirname("data-dir") // the flag exists

	addGroup(root, "Running", append(instance.Commands(), versionCommand(), completionCommand()))
	addGroup(root, "Memory", memory.Commands())
	addGroup(root, "Agents", agents.Commands())
	addGroup(root, "Airspace", airspace.Commands())
	addGroup(root, "Demo", demo.Commands())
	addGroup(root, "Ledger", ledger.Commands())
	addGroup(root, "Trust", trust.Commands())
	explainMisuse(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
