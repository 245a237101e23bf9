package postgres

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/fleetline/fleetline/internal/run/local/conda"
)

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
	packages := []string{fmt.Sprintf("postgresql=%d", major), "pgvector>=0.8"}
	if err := conda.Create(ctx, prefix, packages, progress, lock); err != nil {
		return installation{}, fmt.Errorf("install PostgreSQL: %w\n%s", err, installRemedy)
	}
	return inspectPrivate(ctx, prefix, as)
}

func inspectPrivate(ctx context.Context, prefix string, as account) (installation, error) {
	if err := conda.Check(prefix); err != nil {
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
