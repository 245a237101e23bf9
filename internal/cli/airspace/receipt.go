package airspace

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/seal"
)

func receiptCommand() *cobra.Command {
	return command.Parent("receipt", "Read, export and verify the receipts of commits",
		receiptGetCommand(), receiptExportCommand(), receiptKeysCommand(), receiptVerifyCommand(), receiptRevokeKeyCommand())
}

func receiptGetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get RECEIPT_ID",
		Aliases: []string{"show"},
		Short:   "Show why a vehicle was allowed to move",
		Example: "  fleetline receipt get RECEIPT_ID\n  fleetline receipt get RECEIPT_ID --json > receipt.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, http.MethodGet, command.PathTo("receipts", args[0]), nil, describeReceipt)
		},
	}
}

func receiptExportCommand() *cobra.Command {
	cmd := downloadCommand(func(args []string) string { return command.PathTo("receipts", args[0]) + "/export" })
	cmd.Use, cmd.Args = "export RECEIPT_ID", cobra.ExactArgs(1)
	cmd.Short = "Save a receipt with its neighbours, zones, policy and ledger proof, for an auditor"
	cmd.Example = "  fleetline receipt export RECEIPT_ID --output receipt.json"
	return cmd
}

func receiptKeysCommand() *cobra.Command {
	cmd := downloadCommand(func([]string) string { return "/.well-known/jwks.json" })
	cmd.Use, cmd.Args = "jwks", cobra.NoArgs
	cmd.Short = "Save the instance's public keys, which verify its receipts"
	cmd.Example = "  fleetline receipt jwks --output jwks.json"
	return cmd
}

func downloadCommand(pathOf func(args []string) string) *cobra.Command {
	var destination string
	cmd := &cobra.Command{RunE: func(cmd *cobra.Command, args []string) error { return download(cmd, pathOf(args), destination) }}
	cmd.Flags().StringVarP(&destination, "output", "o", "", "the `FILE` to write (default: standard output)")
	return cmd
}

type openedReceipt struct {
	Receipt     receipt.Receipt `json:"receipt"`
	ContentHash string          `json:"content_hash"`
	seal.Status
}

func describeReceipt(w io.Writer, reply openedReceipt) {
	r := reply.Receipt
	fmt.Fprintf(w, "Receipt %s, for %s on route %s\n\n", r.ID, r.Proof.Terms.Vehicle.ID, r.RouteID)

	var chain output.Table
	heading := "Episodes"
	for _, read := range r.EpisodeReads {
		part := ""
		if read.CausalWeight > 0 {
			part = ", which guided the choice"
		}
		chain.Add(heading, fmt.Sprintf("%s, similarity %.3f%s", read.EpisodeID, read.Similarity, part))
		heading = ""
	}
	decision := "as filed"
	if maneuver := r.Decision.Maneuver; maneuver != nil {
		decision = maneuver.ID + ", " + maneuver.Name
	}
	chain.Add("Decision", fmt.Sprintf("%s, under policy version %d", decision, r.Decision.PolicyVersion))

	passed := 0
	for _, result := range r.Proof.Rules {
		if result.Status == rules.Passed {
			passed++
		}
	}
	chain.Add("Proof", fmt.Sprintf("%d rules pass and %d lack their input, against %s; zones and corridors nearby: %d",
		passed, len(r.Proof.Rules)-passed, output.Counted(len(r.Proof.Neighbours), "route"), len(r.Proof.Structures)))
	chain.Add("Commit", fmt.Sprintf("%s by %s/%s (retries: %d)", r.IssuedAt.Format(dateLayout), r.Project, r.Agent, r.RetryCount))
	chain.Add("Token", fmt.Sprintf("valid from %s to %s", r.Grant.NotBefore.Format(dateLayout), r.Grant.NotAfter.Format(dateLayout)))
	chain.Add("Hash", reply.ContentHash)
	switch {
	case reply.Position == nil:
		chain.Add("Ledger", "not yet confirmed by the feed")
	case reply.Archived:
		chain.Add("Ledger", fmt.Sprintf("position %d, and archived", *reply.Position))
	default:
		chain.Add("Ledger", fmt.Sprintf("position %d, not yet archived", *reply.Position))
	}
	chain.Print(w, "  ")
}
