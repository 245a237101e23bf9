package postgres

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	// anyMajor asks for any version that Fleetline supports.
	anyMajor       = 0
	oldestMajor    = 17
	installedMajor = 18
)

var requiredPrograms = []string{"postgres", "initdb", "pg_config", "pg_dump", "pg_restore"}

// packagedBinDirs are where package managers put versions that are not on PATH.
var packagedBinDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql@*/bin",
	"/usr/local/opt/postgresql@*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// installation is a PostgreSQL with pgvector.
type installation struct {
	binDir string
	major  int
}

func (i installation) path(program string) string {
	return filepath.Join(i.binDir, program)
}

// locate finds a PostgreSQL of the major version on this machine, or installs a private one.
func locate(ctx context.Context, major int, as account, progress io.Writer) (installation, error) {
	binDirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range packagedBinDirs {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		binDirs = append(binDirs, matches...)
	}
	for _, binDir := range binDirs {
		found, err := inspect(ctx, binDir, as)
		if err == nil && (major == anyMajor || major == found.major) {
			return found, nil
		}
	}
	if major == anyMajor {
		return install(ctx, installedMajor, as, progress)
	}
	found, err := install(ctx, major, as, progress)
	if err != nil {
		return found, fmt.Errorf("the database was made by PostgreSQL %d, and only that version can open it: %w", major, err)
	}
	return found, nil
}

// inspect says what the programs in binDir are, or why they will not do.
func inspect(ctx context.Context, binDir string, as account) (installation, error) {
	found := installation{binDir: binDir}
	if !filepath.IsAbs(binDir) {
		return found, fmt.Errorf("%s depends on the working directory", binDir)
	}
	for _, program := range requiredPrograms {
		if _, err := os.Stat(found.path(program)); err != nil {
			return found, err
		}
	}
	output, err := as.command(ctx, found.path("pg_config"), "--version", "--sharedir").Output()
	if err != nil {
		return found, fmt.Errorf("run %s: %w", found.path("pg_config"), err)
	}
	version, shareDir, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if _, err := fmt.Sscanf(version, "PostgreSQL %d", &found.major); err != nil || found.major < oldestMajor {
		return found, fmt.Errorf("%s is not PostgreSQL %d or later", version, oldestMajor)
	}
	if _, err := os.Stat(filepath.Join(shareDir, "extension", "vector.control")); err != nil {
		return found, fmt.Errorf("%s has no pgvector: %w", version, err)
	}
	return found, nil
}
