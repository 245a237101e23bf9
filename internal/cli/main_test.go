package cli

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// buildBinary returns the real program. A command run in this process would take
// the test binary for Fleetline, and start that as its instance.
func buildBinary(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "fleetline")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/fleetline").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, output)
	}
	return binary
}
