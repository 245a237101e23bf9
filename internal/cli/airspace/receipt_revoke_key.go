package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

type revokedKey struct {
	ID string `json:"revoked"`
}

func receiptRevokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke-key KEY_ID",
		Short: "Distrust a receipt key that has leaked, for good",
		Long: `Take a receipt key that has leaked out of /.well-known/jwks.json, for good.

No token that it signed verifies any more, honest or forged. Rotate it first.
This needs the ceremony login. Put -- before an id that starts with a dash.`,
		Example: "  fleetline rotate receipt\n  fleetline ceremony enable\n  fleetline receipt revoke-key KEY_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return connect.WithDatabase(cmd, grants.Ceremony, func(db *store.DB) error {
				if err := db.RevokeReceiptKey(cmd.Context(), args[0]); err != nil {
					return err
				}
				return output.Value(cmd, revokedKey{args[0]}, func(out io.Writer, key revokedKey) {
					fmt.Fprintf(out, "Key %s is revoked. Whoever has saved the key set must save it again.\n", key.ID)
				})
			})
		},
	}
}
