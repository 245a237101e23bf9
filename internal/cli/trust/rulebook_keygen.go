package trust

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

// signerKey is the file that a signer keeps to themselves.
type signerKey struct {
	Name   string `json:"name"`
	Secret string `json:"secret"`
}

func readSignerKey(cmd *cobra.Command, path string) (name string, key *signing.Key, err error) {
	file, err := input.JSON[signerKey](cmd, path)
	if err == nil {
		name, err = rulebook.CheckName("name", file.Name)
	}
	if err == nil {
		key, err = signing.KeyFromSecret(file.Secret, signing.ForRulebooks)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%w; --key takes the .key file that `fleetline rulebook keygen` wrote", err)
	}
	return name, key, nil
}

// createJSON writes a file that must not exist yet.
func createJSON(path string, value any, mode fs.FileMode) error {
	encoded, err := wire.MarshalIndent(value)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; choose another name, or remove it first", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(append(encoded, '\n'))
	return errors.Join(err, file.Close())
}

func rulebookKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "keygen NAME",
		Short:   "Make a signer: NAME.key to keep, and NAME.pub to share",
		Example: "  fleetline rulebook keygen operations",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, name := filepath.Split(args[0])
			name, err := rulebook.CheckName("the signer's name", name)
			if err != nil {
				return err
			}
			private := signerKey{Name: name, Secret: signing.NewSecret()}
			key, err := signing.KeyFromSecret(private.Secret, signing.ForRulebooks)
			if err != nil {
				return err
			}
			public := rulebook.Signer{Name: private.Name, PublicKey: key.Public.X}
			if err := createJSON(args[0]+".key", private, 0o600); err != nil {
				return err
			}
			if err := createJSON(args[0]+".pub", public, 0o644); err != nil {
				return errors.Join(err, os.Remove(args[0]+".key"))
			}
			return output.Value(cmd, public, func(out io.Writer, _ rulebook.Signer) {
				fmt.Fprintf(out, "Wrote %s.key, to keep secret, and %s.pub, to share.\n", args[0], args[0])
			})
		},
	}
}
