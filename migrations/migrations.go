// Package migrations embeds the numbered SQL that builds the schema.
//
// A number is either in shared/, where both engines take the same SQL, or in
// both postgres/ and cockroach/. CockroachDB does not run DDL atomically, so
// every statement must be safe to run again, and ends its line with a semicolon.
package migrations

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

//go:embed shared postgres cockroach
var files embed.FS

// breakingMark starts a migration that earlier versions cannot serve on.
const breakingMark = "-- breaking"

// Migration is one step of the schema.
type Migration struct {
	Version int
	Name    string
	SQL     string
	// Additive says that earlier versions of Fleetline can serve after this step.
	Additive bool
}

// For returns the migrations of an engine, "postgres" or "cockroach", in order.
func For(engine string) ([]Migration, error) {
	paths, err := fs.Glob(files, "*/*.sql")
	if err != nil {
		return nil, err
	}
	var found []Migration
	for _, file := range paths {
		if folder := path.Dir(file); folder != "shared" && folder != engine {
			continue
		}
		name := strings.TrimSuffix(path.Base(file), ".sql")
		number, _, _ := strings.Cut(name, "_")
		version, err := strconv.Atoi(number)
		if err != nil {
			return nil, fmt.Errorf("migration %s does not start with its number", file)
		}
		text, err := files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		sql := string(text)
		found = append(found, Migration{version, name, sql, !strings.HasPrefix(sql, breakingMark)})
	}
	slices.SortFunc(found, func(a, b Migration) int { return a.Version - b.Version })
	return found, nil
}

// Statements splits the migration for an engine that runs one at a time.
func (m Migration) Statements() []string {
	var statements []string
	for statement := range strings.SplitAfterSeq(m.SQL, ";\n") {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}
