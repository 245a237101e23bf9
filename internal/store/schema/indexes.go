package schema

import (
	"context"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/migrations"
)

var indexName = regexp.MustCompile(`INDEX IF NOT EXISTS (\w+)|CONSTRAINT (\w+) (?:PRIMARY KEY|UNIQUE)`)

// MissingIndexes names the indexes that the migrations make and the database lacks, or has only half built.
func MissingIndexes(ctx context.Context, db *store.DB) ([]string, error) {
	known, err := migrations.For(string(db.Engine))
	if err != nil {
		return nil, err
	}
	present, err := store.All(ctx, db, pgx.RowTo[string],
		`SELECT c.relname::text FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE i.indisvalid`)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, migration := range known {
		for _, match := range indexName.FindAllStringSubmatch(migration.SQL, -1) {
			if name := match[1] + match[2]; !slices.Contains(present, name) {
				missing = append(missing, name)
			}
		}
	}
	return missing, nil
}
