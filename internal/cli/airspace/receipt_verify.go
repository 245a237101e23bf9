package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func receiptVerifyCommand() *cobra.Command {
	var keysPath string
	cmd := &cobra.Command{
		Use:   "verify FILE --jwks FILE",
		Short: "Verify a saved receipt with no server",
		Long: `Verify a saved receipt with no server, and exit 0 only if it holds.

It checks the hash and the signature. For a file from "receipt export" it also
runs every rule again on the evidence, and checks the proof of inclusion in the ledger.`,
		Example: "  fleetline receipt verify receipt.json --jwks jwks.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			export, err := readExport(cmd, args[0])
			if err != nil {
				return err
			}
			keys, err := input.KeySet(cmd, keysPath)
			if err != nil {
				return err
			}
			checked, err := verifyReceipt(export, keys)
			if err != nil {
				return fmt.Errorf("%s does not verify: %w", args[0], err)
			}
			return output.Value(cmd, checked, describeVerification)
		},
	}
	cmd.Flags().StringVar(&keysPath, "jwks", "", "the issuer's public keys, in a `FILE` from \"fleetline receipt jwks\" (required)")
	_ = cmd.MarkFlagRequired("jwks") // the flag exists
	return cmd
}

// readExport, unlike readJSON, allows members that a later version has added.
func readExport(cmd *cobra.Command, path string) (export receipt.Export, err error) {
	text, err := input.Text(cmd, path)
	if err != nil {
		return export, err
	}
	if err := wire.Unmarshal(text, &export); err != nil {
		return export, fmt.Errorf("%s is not a receipt as `fleetline receipt export` saves one: %w", path, err)
	}
	return export, nil
}

// verification is what was checked of a receipt that holds.
type verification struct {
	ReceiptID  string `json:"receipt_id"`
	RouteID    string `json:"route_id"`
	RulesRerun bool   `json:"rules_rerun"`
	// LedgerPosition is null unless inclusion was proved.
	LedgerPosition *int64 `json:"ledger_position"`
	// Revoked is what the file says, which is not signed.
	Revoked *receipt.Revocation `json:"revoked,omitzero"`
}

func verifyReceipt(export receipt.Export, keys signing.KeySet) (verification, error) {
	issued, err := export.Verify(keys)
	checked := verification{ReceiptID: issued.ID, RouteID: issued.RouteID, RulesRerun: export.Evidence != nil, Revoked: export.Revoked}
	if export.Inclusion != nil {
		checked.LedgerPosition = &export.Inclusion.Entry.Position
	}
	return checked, err
}

func describeVerification(w io.Writer, checked verification) {
	fmt.Fprintf(w, "Receipt %s holds.\n", checked.ReceiptID)
	fmt.Fprintln(w, "  ✓ It is unaltered, and its token is signed by one of the given keys.")
	if checked.RulesRerun {
		fmt.Fprintln(w, "  ✓ Every rule, run again on its neighbours, zones, terrain and policy, gives the same result.")
	} else {
		fmt.Fprintln(w, "  - The rules were not run again: only a file from `fleetline receipt export` has the evidence.")
	}
	if checked.LedgerPosition != nil {
		fmt.Fprintf(w, "  ✓ It is entry %d of a ledger whose checkpoint is signed.\n", *checked.LedgerPosition)
	} else {
		fmt.Fprintln(w, "  - The file has no proof of inclusion in the ledger.")
	}
	if revoked := checked.Revoked; revoked != nil {
		fmt.Fprintf(w, "  ! The file says that %s.\n", output.Printable(revocationText(revoked.Reason, revoked.ReplacedBy)))
	}
}
