package ledger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
)

const keySwitchTimeout = 15 * time.Second

func rotateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rotate receipt|checkpoint",
		Short: "Replace a signing key of this machine's instance",
		Long: `Replace the key that signs receipts, or the one that signs ledger checkpoints.

A running instance takes the new key up without a restart. The old public key
stays in /.well-known/jwks.json, so all that it signed still verifies.
If a receipt key has leaked, follow this with "fleetline receipt revoke-key".`,
		Example:   "  fleetline rotate receipt\n  fleetline rotate checkpoint",
		ValidArgs: []string{string(signing.ForReceipts), string(signing.ForCheckpoints)},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(cmd.ValidArgs, args[0]) {
				return errors.New("name the key to replace: `fleetline rotate receipt` or `fleetline rotate checkpoint`")
			}
			return rotate(cmd, signing.Purpose(args[0]))
		},
	}
}

func rotate(cmd *cobra.Command, purpose signing.Purpose) error {
	if os.Getenv("FLEETLINE_URL") != "" {
		return errors.New("FLEETLINE_URL is set, and a key can be rotated only where it is kept: " +
			"unset it on the instance's own machine, or on AWS, give the key's secret a new random value")
	}
	dir, err := connect.DataDir(cmd)
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir.SecretPath(string(purpose))); err != nil {
		return fmt.Errorf("%s has no %s key to replace; `fleetline up` makes one", dir, purpose)
	}
	key, err := standalone.RotateSigningKey(dir, purpose)
	if err != nil {
		return err
	}
	when, err := awaitKeyInUse(cmd.Context(), dir, key)
	if err != nil {
		return fmt.Errorf("the new key is saved, and the running instance has not taken it up: %w; restart it", err)
	}
	return output.Value(cmd, key, func(w io.Writer, key signing.PublicKey) {
		fmt.Fprintf(w, "Key %s signs each %s %s. Earlier ones still verify.\n", key.ID, purpose, when)
	})
}

func awaitKeyInUse(ctx context.Context, dir local.Dir, key signing.PublicKey) (when string, err error) {
	connection, running, err := dir.Running()
	if err != nil || !running {
		return "from the next start", err
	}
	ctx, cancel := context.WithTimeout(ctx, keySwitchTimeout)
	defer cancel()
	for api := client.New(connection.URL, ""); ; time.Sleep(100 * time.Millisecond) {
		published, err := api.GetPublicKeys(ctx)
		if err != nil || slices.ContainsFunc(published.Keys, func(k client.PublicKey) bool { return k.KeyID == key.ID }) {
			return "from now on", err
		}
	}
}
