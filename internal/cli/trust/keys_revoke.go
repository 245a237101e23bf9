package trust

import (
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/trust"
)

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
			return callTenant(cmd, func(api client.Client) (client.APIKey, error) {
				return api.RevokeKey(cmd.Context(), id.String())
			}, func(out io.Writer, key client.APIKey) {
				fmt.Fprintf(out, "Revoked the key of %s in %s. Every server refuses it within %s.\n", key.Agent, key.Project, trust.RevocationDelay)
			})
		},
	}
}
