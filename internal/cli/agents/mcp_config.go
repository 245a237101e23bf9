package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/server/mcp"
)

func mcpConfigCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:   "config [CLIENT]",
		Short: "Print configuration for an MCP client",
		Long: "Print configuration for an MCP client: " + strings.Join(mcp.Clients(), ", ") + `.
With a client named, standard output holds the file's text alone. It never holds a key.
Each client is then an agent of its own. For a repository, "fleetline init" does more.`,
		Example:   "  fleetline mcp config\n  fleetline mcp config claude-code\n  fleetline mcp config claude-desktop --agent pilot --roles read,fly\n  fleetline mcp config vscode --url https://fleetline.example.com",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: mcp.Clients(),
		RunE: func(cmd *cobra.Command, clients []string) error {
			target, err := mcpTarget(cmd, cmp.Or(url, os.Getenv("FLEETLINE_URL")))
			if err != nil {
				return err
			}
			if len(clients) == 0 {
				clients = mcp.Clients()
			}
			configs := make([]mcp.Config, len(clients))
			for i, name := range clients {
				if configs[i], err = mcp.ConfigFor(name, target); err != nil {
					return err
				}
			}
			return output.Value(cmd, configs, describeConfigs)
		},
	}
	cmd.Flags().StringVar(&url, "url", "", "reach the instance at `URL` over HTTP, with the key in FLEETLINE_KEY (default $FLEETLINE_URL)")
	addIdentityFlags(cmd)
	return cmd
}

// mcpTarget uses absolute paths, because clients start servers in another folder and with another PATH.
func mcpTarget(cmd *cobra.Command, url string) (mcp.Target, error) {
	executable, err := os.Executable()
	if err != nil {
		return mcp.Target{}, err
	}
	target := mcp.Target{URL: strings.TrimSuffix(strings.TrimRight(url, "/"), "/mcp"), Command: executable, Arguments: []string{"mcp"}}
	if url != "" && (choosesIdentity(cmd) || cmd.Flags().Changed(connect.ProjectFlag)) {
		return mcp.Target{}, errors.New("over HTTP the key says who and where a client is: issue one with `fleetline keys create`")
	}
	identity, err := chosenIdentity(cmd)
	if err != nil {
		return mcp.Target{}, err
	}
	roles, _ := cmd.Flags().GetStringSlice(rolesFlag) // the flag exists
	for _, flag := range [][2]string{{agentFlag, identity.Agent}, {rolesFlag, strings.Join(roles, ",")}, {connect.ProjectFlag, identity.Project}} {
		if cmd.Flags().Changed(flag[0]) {
			target.Arguments = append(target.Arguments, "--"+flag[0], flag[1])
		}
	}
	flagged, _ := cmd.Flags().GetString("data-dir")
	if dir := cmp.Or(flagged, os.Getenv("FLEETLINE_DATA_DIR")); dir != "" {
		dir, err = filepath.Abs(dir)
		target.Arguments = append(target.Arguments, "--data-dir", dir)
	}
	return target, err
}

func describeConfigs(w io.Writer, configs []mcp.Config) {
	if len(configs) == 1 {
		fmt.Fprintln(w, configs[0].Text)
		return
	}
	for _, config := range configs {
		fmt.Fprintf(w, "# %s: add to %s\n%s\n\n", config.Client, config.File, config.Text)
	}
}
