package trust

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/trust"
)

func keysCommand() *cobra.Command {
	return command.Parent("keys", "Issue, list and revoke API keys", keysCreateCommand(), keysListCommand(), keysRevokeCommand())
}

func keysCreateCommand() *cobra.Command {
	var request trust.KeyRequest
	var roles []string
	var expires string
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Issue a key, and print its secret this once",
		Example: "  fleetline keys create --project ops --agent scout --roles read,write --expires 720h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			for _, role := range roles {
				request.Roles = append(request.Roles, scope.Role(strings.TrimSpace(role)))
			}
			if request.ExpiresAt, err = parseExpiry(expires); err != nil {
				return err
			}
			return command.Call(cmd, http.MethodPost, "/v1/keys", request, describeIssuedKey(cmd))
		},
	}
	cmd.Flags().StringVar(&request.Project, "project", scope.DefaultProject, "the project, which is created if new")
	cmd.Flags().StringVar(&request.Agent, "agent", "", "who will hold the key")
	cmd.Flags().StringSliceVar(&roles, "roles", []string{"read", "write"}, "any of "+joinRoles(scope.AllRoles()))
	cmd.Flags().StringVar(&expires, "expires", "", "a duration such as 720h, or an RFC 3339 time (default never)")
	_ = cmd.MarkFlagRequired("agent") // the flag exists
	return cmd
}

// describeIssuedKey puts the secret alone on stdout, so that a script can capture it.
func describeIssuedKey(cmd *cobra.Command) func(io.Writer, trust.IssuedKey) {
	return func(out io.Writer, issued trust.IssuedKey) {
		cmd.PrintErrf("Issued key %s. Keep its secret now; it cannot be shown again.\n", issued.ID)
		fmt.Fprintln(out, issued.Key)
	}
}

func parseExpiry(text string) (*time.Time, error) {
	if text == "" {
		return nil, nil
	}
	if lifetime, err := time.ParseDuration(text); err == nil {
		return new(time.Now().Add(lifetime)), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, fmt.Errorf("--expires %q is neither a duration such as 720h nor a time such as 2027-06-01T00:00:00Z", text)
	}
	return &at, nil
}

func keysListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's keys",
		Example: "  fleetline keys list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			var all trust.KeyPage
			for {
				page, err := client.Get[trust.KeyPage](cmd.Context(), api, "/v1/keys?limit=1000&cursor="+all.Cursor)
				if err != nil {
					return err
				}
				if all.Keys, all.Cursor = append(all.Keys, page.Keys...), page.Cursor; all.Cursor == "" {
					return output.Value(cmd, all, describeKeys)
				}
			}
		},
	}
}

func describeKeys(out io.Writer, page trust.KeyPage) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPROJECT\tAGENT\tSTATE\tROLES")
	for _, key := range page.Keys {
		state := "active"
		switch {
		case key.RevokedAt != nil:
			state = "revoked"
		case key.ExpiresAt != nil && key.ExpiresAt.Before(time.Now()):
			state = "expired"
		case key.ExpiresAt != nil:
			state = "until " + key.ExpiresAt.Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", key.ID, key.Project, key.Agent, state, joinRoles(key.Roles))
	}
	table.Flush()
}

func joinRoles(roles []scope.Role) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(roles), "[]"), " ", ",")
}

func keysRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "Revoke a key for good",
		Example: "  fleetline keys revoke 0198c0de-5f1a-7b52-9d3e-2f6a1c4b8e70",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := uuid.Parse(args[0])
			if err != nil {
				// It may be the secret itself, which must not travel in a URL.
				return errors.New("give the key's id, not its secret; `fleetline keys list` shows ids")
			}
			return command.Call(cmd, http.MethodDelete, "/v1/keys/"+id.String(), nil, func(out io.Writer, key trust.Key) {
				fmt.Fprintf(out, "Revoked the key of %s in %s. Every server refuses it within %s.\n", key.Agent, key.Project, trust.RevocationDelay)
			})
		},
	}
}
