// Package toolchain installs, once for each user, the programs that synthesize
// and check the stacks offline. A deployment needs none of them.
package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/jsii-runtime-go"
	"github.com/gofrs/flock"

	"github.com/fleetline/fleetline/internal/run/local/conda"
)

const (
	node            = "nodejs=24"
	cfnLint         = "cfn-lint=1.47.1"
	emulatorPackage = "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie"
	emulatorVersion = "v0.0.0-20261030222936-bef5c4ba774d"
)

// UseNode has the CDK, which is JavaScript underneath, run on a private Node.js.
// Call it before anything of the CDK's.
func UseNode(ctx context.Context, progress io.Writer) error {
	prefix, err := fromConda(ctx, node, progress)
	if err != nil {
		return err
	}
	// jsii looked for Node.js when its package was initialised. Closing it makes it look again on first use.
	jsii.Close()
	return os.Setenv("JSII_NODE", filepath.Join(prefix, "bin", "node"))
}

// CfnLint returns the command that runs cfn-lint with args.
func CfnLint(ctx context.Context, progress io.Writer, args ...string) (*exec.Cmd, error) {
	prefix, err := fromConda(ctx, cfnLint, progress)
	// The package's own launcher calls a function that is no longer there.
	launcher := []string{"-c", "from cfnlint.runner import main; main()"}
	return exec.CommandContext(ctx, filepath.Join(prefix, "bin", "python"), append(launcher, args...)...), err
}

// Emulator returns the path of AWS's Lambda runtime interface emulator. It ignores
// flags that it does not know, and listens on every interface unless told otherwise.
func Emulator(ctx context.Context, progress io.Writer) (string, error) {
	program := func(dir string) string { return filepath.Join(dir, filepath.Base(emulatorPackage)) }
	present := func(dir string) error {
		_, err := os.Stat(program(dir))
		return err
	}
	dir, err := ensure(ctx, "lambda-emulator-"+emulatorVersion, progress, present, func(dir string) error {
		install := exec.CommandContext(ctx, "go", "install", emulatorPackage+"@"+emulatorVersion)
		install.Env = append(os.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
		install.Stderr = progress
		return install.Run()
	})
	return program(dir), err
}

func fromConda(ctx context.Context, spec string, progress io.Writer) (prefix string, err error) {
	return ensure(ctx, strings.Replace(spec, "=", "-", 1), progress, conda.Check, func(dir string) error {
		return conda.Create(ctx, dir, []string{spec}, progress)
	})
}

// ensure returns a tool's folder. Of several processes that find it missing, one installs.
func ensure(ctx context.Context, name string, progress io.Writer, check, install func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a place for %s: %w", name, err)
	}
	tools := filepath.Join(cache, "fleetline", "tools")
	if err := os.MkdirAll(tools, 0o755); err != nil {
		return "", err
	}
	dir := filepath.Join(tools, name)
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", err
	}
	defer lock.Close()
	if check(dir) == nil {
		return dir, nil
	}
	fmt.Fprintf(progress, "Installing %s in %s (once)\n", name, tools)
	if err := install(dir); err != nil {
		return "", fmt.Errorf("install %s: %w; check the network and try again", name, err)
	}
	return dir, nil
}
