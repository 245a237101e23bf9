package trust

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

func keysCreateCommand() *cobra.Command {
	var request client.KeyRequest
	var roles []string
	var expires string
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Issue a key, and print its secret this once",
		Example: "  fleetline keys create --project ops --agent scout --roles read,write --expires 720h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			for _, role := range roles {
				request.Roles = append(request.Roles, client.Role(strings.TrimSpace(role)))
			}
			if request.ExpiresAt, err = parseExpiry(expires); err != nil {
				return err
			}
			if request.Project, err = connect.ProjectOrDefault(cmd); err != nil {
				return err
			}
			return callTenant(cmd, func(api client.Client) (client.IssuedKey, error) {
				return api.CreateKey(cmd.Context(), request)
			}, describeIssuedKey(cmd))
		},
	}
	cmd.Flags().String(connect.ProjectFlag, "", "the project, which is created if new (default this repository's, else \"default\")")
	cmd.Flags().StringVar(&request.Agent, "agent", "", "who will hold the key")
	cmd.Flags().StringSliceVar(&roles, "roles", []string{"read", "write"}, "any of "+joinRoles(scope.AllRoles()))
	cmd.Flags().StringVar(&expires, "expires", "", "a duration such as 720h, or an RFC 3339 time (default never)")
	_ = cmd.MarkFlagRequired("agent") // the flag exists
	return cmd
}

// describeIssuedKey puts the secret alone on stdout, so that a script can capture it.
func describeIssuedKey(cmd *cobra.Command) func(io.Writer, client.IssuedKey) {
	return func(out io.Writer, issued client.IssuedKey) {
		cmd.PrintErrf("Issued key %s. Keep its secret now; it cannot be shown again.\n", issued.ID)
		fmt.Fprintln(out, issued.Key)
	}
}

func parseExpiry(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if lifetime, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(lifetime), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--expires %q is neither a duration such as 720h nor a time such as 2027-06-01T00:00:00Z", text)
	}
	return at, nil
}
