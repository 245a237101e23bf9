package trust

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func keysListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's keys",
		Example: "  fleetline keys list\n  fleetline keys list --project ops",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			api, err := connect.TenantClient(cmd)
			if err != nil {
				return err
			}
			var all client.KeyList
			for key, err := range api.AllKeys(cmd.Context(), client.ListKeysOptions{Limit: 1000}) {
				if err != nil {
					return err
				}
				if only := command.String(cmd, connect.ProjectFlag); only == "" || only == key.Project {
					all.Keys = append(all.Keys, key)
				}
			}
			return output.Value(cmd, all, describeKeys)
		},
	}
}

func describeKeys(out io.Writer, page client.KeyList) {
	var rows output.Table
	for _, key := range page.Keys {
		state := "active"
		switch {
		case !key.RevokedAt.IsZero():
			state = "revoked"
		case !key.ExpiresAt.IsZero() && key.ExpiresAt.Before(time.Now()):
			state = "expired"
		case !key.ExpiresAt.IsZero():
			state = "until " + key.ExpiresAt.Format(time.RFC3339)
		}
		rows.Add(key.ID, key.Project, key.Agent, state, joinRoles(key.Roles))
	}
	rows.PrintUnder(out, "No keys.", "ID", "PROJECT", "AGENT", "STATE", "ROLES")
}
