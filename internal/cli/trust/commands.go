// Package trust holds the commands that manage tenants, projects, keys and the rulebook.
package trust

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		keysCommand(),
		projectsCommand(),
		tenantsCommand(),
		rulebookCommand(),
		ceremonyCommand(),
		databaseURLCommand(),
	}
}

// callTenant is command.Call for what concerns the whole tenant, whichever project the command runs in.
func callTenant[Reply any](cmd *cobra.Command, send func(client.Client) (Reply, error), describe func(io.Writer, Reply)) error {
	api, err := connect.TenantClient(cmd)
	if err != nil {
		return err
	}
	return command.CallOn(cmd, api, send, describe)
}
