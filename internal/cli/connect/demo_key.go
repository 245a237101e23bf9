package connect

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/run/local/standalone"
)

// DemoFlag names the flag that selects the local demo tenant.
const DemoFlag = "demo"

// PreferDemoKey implies --demo for the verbs that only the demo has, unless the caller has named a key.
func PreferDemoKey(cmd *cobra.Command, _ []string) {
	if os.Getenv("FLEETLINE_KEY") == "" && os.Getenv("FLEETLINE_URL") == "" {
		_ = cmd.Flags().Set(DemoFlag, "true") // the flag exists
	}
}

// chosenKey is the local demo tenant's key under --demo, and otherwise FLEETLINE_KEY, which may be empty.
func chosenKey(cmd *cobra.Command) (string, error) {
	if wanted, _ := cmd.Flags().GetBool(DemoFlag); !wanted {
		key := strings.TrimSpace(os.Getenv("FLEETLINE_KEY"))
		if strings.ContainsFunc(key, unicode.IsControl) {
			return "", errors.New("FLEETLINE_KEY holds more than one line: set it to the key alone")
		}
		return key, nil
	}
	const refusal = "--demo uses this machine's instance: unset FLEETLINE_URL, or set FLEETLINE_KEY to a key of that instance's demo tenant"
	if err := RequireLocal(cmd, refusal); err != nil {
		return "", err
	}
	dir, err := DataDir(cmd)
	if err != nil {
		return "", err
	}
	key, err := os.ReadFile(dir.SecretPath(standalone.DemoKeyName))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("this instance has no demo yet: run `fleetline up` once without --no-demo")
	}
	return strings.TrimSpace(string(key)), err
}
