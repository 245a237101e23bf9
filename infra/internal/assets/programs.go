package assets

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// AuthoritiesFile is where each program finds Options.Authorities: in its working directory.
const AuthoritiesFile = "database-ca.pem"

//go:embed Dockerfile
var dockerfile []byte

func (a Assets) writePrograms(ctx context.Context, options Options) error {
	linked := filepath.Join(a.Dir, "linked")
	if err := compile(ctx, options, linked); err != nil {
		return err
	}
	// A zip asset holds one program, under the name that Lambda runs.
	executables := map[string]string{Consumer: Consumer}
	for _, function := range Functions() {
		executables[function] = "bootstrap"
	}
	for name, executable := range executables {
		dir := a.Program(name)
		if err := emptyDir(dir); err != nil {
			return err
		}
		if err := os.Link(filepath.Join(linked, name), filepath.Join(dir, executable)); err != nil {
			return err
		}
		if err := writeReadable(filepath.Join(dir, AuthoritiesFile), options.Authorities); err != nil {
			return err
		}
		if err := os.Chmod(filepath.Join(dir, executable), 0o755); err != nil {
			return err
		}
	}
	return writeReadable(filepath.Join(a.Program(Consumer), "Dockerfile"), dockerfile)
}

// compile makes one call, so that Go links in parallel and skips what is up to date in dir.
func compile(ctx context.Context, options Options, dir string) error {
	fmt.Fprintln(options.Progress, "Building the functions and the consumer")
	build := exec.CommandContext(ctx, "go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-buildvcs=false", "-o", dir+"/")
	build.Dir, build.Env = options.Module, append(os.Environ(), "CGO_ENABLED=0")
	if !options.Native {
		// With no paths in them, unchanged programs keep their hash and are not deployed again.
		build.Args = append(build.Args, "-trimpath")
		build.Env = append(build.Env, "GOOS=linux", "GOARCH=arm64")
	}
	build.Args = append(build.Args, "./consumers/"+Consumer)
	for _, function := range Functions() {
		build.Args = append(build.Args, "./functions/"+function)
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, output)
	}
	return nil
}

// writeReadable ignores the umask: Lambda and the container run as other users.
func writeReadable(path string, content []byte) error {
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}
