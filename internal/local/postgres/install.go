package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// installedMarker is written last. A conda environment cannot be built elsewhere
// and renamed, because its programs have their own path written into them.
const installedMarker = ".installed"

const installRemedy = "install PostgreSQL 17 or later with pgvector yourself and put it on PATH, or set FLEETLINE_DATABASE_URL"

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
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return installation{}, fmt.Errorf("create the download cache: %w", err)
	}

	lock := flock.New(filepath.Join(cache, "postgresql.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return installation{}, fmt.Errorf("wait for another install of PostgreSQL: %w", err)
	}
	if found, err := inspectPrivate(ctx, prefix, as); err == nil {
		return found, nil
	}
	_, _ = fmt.Fprintf(progress, "Installing PostgreSQL %d with pgvector from conda-forge in %s (once)\n", major, prefix)
	if err := createEnvironment(ctx, prefix, major); err != nil {
		return installation{}, fmt.Errorf("install PostgreSQL: %w\nCheck the network and try again, %s", err, installRemedy)
	}
	return inspectPrivate(ctx, prefix, as)
}

func inspectPrivate(ctx context.Context, prefix string, as account) (installation, error) {
	if _, err := os.Stat(filepath.Join(prefix, installedMarker)); err != nil {
		return installation{}, err
	}
	return inspect(ctx, filepath.Join(prefix, "bin"), as)
}

func createEnvironment(ctx context.Context, prefix string, major int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	installer, err := findInstaller()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, installer, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", fmt.Sprintf("postgresql=%d", major), "pgvector>=0.8")
	cmd.Env = append(os.Environ(), "MAMBA_ROOT_PREFIX="+filepath.Join(filepath.Dir(prefix), "mamba"))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", installer, err, lastLines(string(output)))
	}
	return os.WriteFile(filepath.Join(prefix, installedMarker), nil, 0o644)
}

func findInstaller() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("none of micromamba, mamba and conda is on PATH")
}
