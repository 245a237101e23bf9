package airspace

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
)

func receiptCommand() *cobra.Command {
	return command.Parent("receipt", "Read, export and verify the receipts of commits",
		receiptGetCommand(), receiptExportCommand(), receiptKeysCommand(), receiptVerifyCommand(), receiptRevokeKeyCommand())
}
