// Package conda installs programs from conda-forge, on a machine that may have no installer.
package conda

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// installedMarker is written last. A conda environment cannot be built elsewhere
// and renamed, because its programs have their own path written into them.
const installedMarker = ".installed"

const shownOutputLines = 10

// Check fails unless Create has finished in prefix.
func Check(prefix string) error {
	_, err := os.Stat(filepath.Join(prefix, installedMarker))
	return err
}

// Create installs packages in prefix. It starts from nothing, since an earlier
// attempt may have stopped anywhere, so the caller must keep others out. The
// installer inherits the locks given, and holds them even if we are killed.
func Create(ctx context.Context, prefix string, packages []string, progress io.Writer, locks ...*os.File) error {
	installer, err := findInstaller(ctx, filepath.Dir(prefix), progress)
	if err != nil {
		return err
	}
	downloads := prefix + ".downloads"
	for _, dir := range []string{prefix, downloads} {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	defer os.RemoveAll(downloads)

	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `umask 022 && exec "$@"`, "sh",
		installer, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge")
	cmd.Args = append(cmd.Args, packages...)
	cmd.Env = append(os.Environ(), "MAMBA_ROOT_PREFIX="+downloads)
	cmd.ExtraFiles = locks
	if output, err := cmd.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("%s: %w\n%s", installer, err, strings.Join(lines[max(0, len(lines)-shownOutputLines):], "\n"))
	}
	return os.WriteFile(filepath.Join(prefix, installedMarker), nil, 0o644)
}

func findInstaller(ctx context.Context, cache string, progress io.Writer) (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	release, err := micromambaRelease()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "micromamba")
	return path, release.fetch(ctx, path, progress)
}
