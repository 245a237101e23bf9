package airspace

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
)

func receiptExportCommand() *cobra.Command {
	cmd := downloadCommand(func(ctx context.Context, api client.Client, args []string) error {
		_, err := api.ExportReceipt(ctx, args[0])
		return err
	})
	cmd.Use, cmd.Args = "export RECEIPT_ID", cobra.ExactArgs(1)
	cmd.Short = "Save a receipt with its neighbours, zones, policy and ledger proof, for an auditor"
	cmd.Example = "  fleetline receipt export RECEIPT_ID --output receipt.json"
	return cmd
}

func receiptKeysCommand() *cobra.Command {
	cmd := downloadCommand(func(ctx context.Context, api client.Client, _ []string) error {
		_, err := api.GetPublicKeys(ctx)
		return err
	})
	cmd.Use, cmd.Args = "jwks", cobra.NoArgs
	cmd.Short = "Save the instance's public keys, which verify its receipts"
	cmd.Example = "  fleetline receipt jwks --output jwks.json"
	return cmd
}
