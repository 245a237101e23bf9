package agents

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/server/mcp"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Aliases: []string{"serve"},
		Short:   "Serve the recall and remember tools to an agent, over stdio",
		Long: `Serve the recall and remember tools to an agent, over stdio.

An MCP client runs this command itself. Any number of them share one instance.
With FLEETLINE_KEY it acts as that key's agent. With no key it acts as an agent
named after the client, in this repository's project, and may read, write and
ingest. The fly role adds tools to plan and commit routes.`,
		Example: "  claude mcp add fleetline -- fleetline mcp\n  fleetline mcp --agent pilot --roles read,fly --project ops\n  fleetline mcp config cursor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			connectAs, err := connector(cmd)
			if err != nil {
				return err
			}
			find := func(clientName string) (client.Client, error) {
				api, err := connectAs(clientName)
				if err != nil {
					// The agent is told only that Fleetline is unreachable. The cause goes to the MCP client's log.
					fmt.Fprintln(cmd.ErrOrStderr(), "fleetline:", output.Printable(err.Error()))
				}
				return api, err
			}
			return mcp.ServeStdio(cmd.Context(), find, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	addIdentityFlags(cmd)
	addRepositoryProjectFlag(cmd)
	cmd.AddCommand(mcpConfigCommand())
	return cmd
}
