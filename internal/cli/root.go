// Package cli is the command tree of the fleetline program.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command that the process was given, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	cmd, err := rootCommand().ExecuteContextC(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fleetline:", printable(withAdvice(cmd, err)))
		return 1
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fleetline",
		Short: "Shared memory and shared commitments for fleets",
		Long: `Shared memory and shared commitments for fleets.

Commands use the instance at FLEETLINE_URL with FLEETLINE_KEY. Without those
they use this machine's own, and start it if it is not running.`,
		Example:       "  fleetline up\n  fleetline ingest docs/\n  fleetline recall \"how are conflicts resolved?\"",
		Version:       currentBuild().String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		Args:          cobra.NoArgs,
		RunE:          showHelp,
	}
	root.PersistentFlags().Bool("json", false, "print the API's reply alone")
	root.PersistentFlags().Bool(demoFlag, false, "act in the local demo tenant, not your own")
	root.PersistentFlags().String("data-dir", "", "the local instance's folder (default $FLEETLINE_DATA_DIR, else one per user)")
	_ = root.MarkPersistentFlagDirname("data-dir") // the flag exists

	addGroup(root, "Running", upCommand(), signInCommand(), demoCommand(), downCommand(), healthCommand(), migrateCommand(), backupCommand(), restoreCommand(), smokeCommand(), versionCommand(), completionCommand())
	addGroup(root, "Memory", recallCommand(), rememberCommand(), conflictsCommand(), resolveCommand(), supersedeCommand(),
		retractCommand(), forgetCommand(), relateCommand(), historyCommand(), exportCommand(), importCommand(), ingestCommand(), reembedCommand())
	addGroup(root, "Airspace", planCommand(), routeCommand(), receiptCommand(), worldCommand(), zonesCommand(), corridorsCommand(), episodesCommand())
	addGroup(root, "Demo", scenarioCommand(), regionsCommand())
	addGroup(root, "Ledger", watchCommand(), auditCommand(), rotateCommand())
	addGroup(root, "Trust", keysCommand(), projectsCommand(), tenantsCommand(), rulebookCommand(), ceremonyCommand(), databaseURLCommand(), doctorCommand())
	addGroup(root, "Model", modelCommand(), modelDigestCommand())
	addGroup(root, "Agents", mcpCommand(), referenceAgentCommand())
	explainMisuse(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// parent returns a command that only gathers others, with their first examples as its own.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, child := range children {
		lines := strings.Split(child.Example, "\n")
		// An earlier line may only prepare for the command.
		own := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, use+" "+child.Name()) })
		examples = append(examples, lines[max(own, 0)])
	}
	cmd := &cobra.Command{
		Use: use, Short: short, Example: strings.Join(examples, "\n"),
		// Without these two, a mistyped verb would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(children...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
