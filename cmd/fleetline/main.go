// Command fleetline runs Fleetline on this machine, and is a client of any instance.
package main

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

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fleetline:", printable(err.Error()))
		os.Exit(1)
	}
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
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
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
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd := &cobra.Command{
		Use: use, Short: short, Example: strings.Join(slices.Compact(examples), "\n"),
		// Without these two, a mistyped verb would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}
