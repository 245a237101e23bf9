package postgres

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// installedMarker is written last. A conda environment cannot be built elsewhere
// and renamed, because its programs have their own path written into them.
const installedMarker = ".installed"

const installRemedy = "Check the network and try again, put a PostgreSQL 17 or later with pgvector on PATH, or set FLEETLINE_DATABASE_URL"

// install returns the private PostgreSQL of the major version, fetching it from conda-forge the first time.
func install(ctx context.Context, major int, as account, progress io.Writer) (installation, error) {
	cache, err := as.cacheDir()
	if err != nil {
		return installation{}, err
	}
	prefix := filepath.Join(cache, fmt.Sprintf("postgresql-%d", major))
	if found, err := inspectPrivate(ctx, prefix, as); err == nil {
		return found, nil
	}
	lock, err := lockCache(ctx, cache, progress)
	if err != nil {
		return installation{}, fmt.Errorf("prepare to install PostgreSQL in %s: %w", cache, err)
	}
	defer lock.Close()
	if found, err := inspectPrivate(ctx, prefix, as); err == nil {
		return found, nil
	}

	report(progress, "Installing PostgreSQL %d with pgvector from conda-forge in %s (once)", major, prefix)
	installer, err := findInstaller(ctx, cache, progress)
	if err == nil {
		err = createEnvironment(ctx, installer, prefix, major, lock)
	}
	if err != nil {
		return installation{}, fmt.Errorf("install PostgreSQL: %w\n%s", err, installRemedy)
	}
	return inspectPrivate(ctx, prefix, as)
}

func inspectPrivate(ctx context.Context, prefix string, as account) (installation, error) {
	if _, err := os.Stat(filepath.Join(prefix, installedMarker)); err != nil {
		return installation{}, err
	}
	return inspect(ctx, filepath.Join(prefix, "bin"), as)
}

func lockCache(ctx context.Context, cache string, progress io.Writer) (*os.File, error) {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, err
	}
	// Whatever the umask, the unprivileged account must get in.
	if err := os.Chmod(cache, 0o755); err != nil {
		return nil, err
	}
	return awaitLock(ctx, filepath.Join(cache, "postgresql.lock"), func(attempt int) bool {
		if attempt == 1 {
			report(progress, "Waiting for another process to finish installing PostgreSQL")
		}
		return true
	})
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

// createEnvironment starts from nothing, since an earlier attempt may have stopped anywhere.
func createEnvironment(ctx context.Context, installer, prefix string, major int, lock *os.File) error {
	downloads := prefix + ".downloads"
	for _, dir := range []string{prefix, downloads} {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	defer os.RemoveAll(downloads)

	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `umask 022 && exec "$@"`, "sh",
		installer, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", fmt.Sprintf("postgresql=%d", major), "pgvector>=0.8")
	cmd.Env = append(os.Environ(), "MAMBA_ROOT_PREFIX="+downloads)
	// If we are killed, the installer keeps others out until it has ended too.
	cmd.ExtraFiles = []*os.File{lock}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", installer, err, lastLines(string(output)))
	}
	return os.WriteFile(filepath.Join(prefix, installedMarker), nil, 0o644)
}
