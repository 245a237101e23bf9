// Package binarytest gives tests the built program. All packages share one copy, which is linked again only when its source changes.
package binarytest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

const (
	mainPackage = "./cmd/fleetline"
	// listSources prints the folder of each of this module's packages, and the files that it embeds.
	listSources = `{{if and .Module .Module.Main}}{{println .Dir}}{{range .EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`
)

// Path returns the program, built from today's source. Under -short it skips
// the test, since linking the program and starting an instance take several seconds.
func Path(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the built program")
	}
	path, err := build()
	if err != nil {
		t.Fatalf("build the program: %v", err)
	}
	return path
}

// InModule returns the absolute form of a path that starts at the repository's root.
func InModule(t testing.TB, path string) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, path)
}

// The tests may change these later, as one does that gives the program a home of its own.
var (
	startDir, _        = os.Getwd()
	startEnv           = os.Environ()
	cacheDir, cacheErr = os.UserCacheDir()
)

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := runGo(startDir, "env", "GOMOD")
	return filepath.Dir(goMod), err
})

var build = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err = cmp.Or(err, cacheErr); err != nil {
		return "", err
	}
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	// Outside the module, where Go's test cache does not watch the file's modification time.
	dir := filepath.Join(cacheDir, "fleetline", "test", fmt.Sprintf("%.6x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "fleetline")
	_, err = runGo(root, "build", "-buildvcs=false", "-ldflags=-w", "-o", path, mainPackage)
	return path, err
})

// dependOnSources opens the program's sources. Go's test cache knows nothing of a program that
// a test runs, but it discards a result once a file or a folder that the test opened has changed.
func dependOnSources(root string) error {
	sources, err := runGo(root, "list", "-deps", "-f", listSources, mainPackage)
	if err != nil {
		return err
	}
	for _, path := range append(strings.Split(sources, "\n"), filepath.Join(root, "go.mod")) {
		if path == "" {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_ = file.Close() // nothing was written
	}
	return nil
}

func runGo(dir string, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(slices.Clip(startEnv), "CGO_ENABLED=0"), &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &complaints)
	}
	return strings.TrimSpace(string(output)), nil
}
