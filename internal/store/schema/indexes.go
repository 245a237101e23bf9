package schema

import (
	"context"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/migrations"
)

// indexChange captures the name of an index that is made, of a constraint that makes one, or of an index that is dropped.
var indexChange = regexp.MustCompile(`INDEX IF NOT EXISTS (\w+)|CONSTRAINT (\w+) (?:PRIMARY KEY|UNIQUE)|DROP INDEX IF EXISTS (\w+)`)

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
		for _, match := range indexChange.FindAllStringSubmatch(migration.SQL, -1) {
			if made, dropped := match[1]+match[2], match[3]; dropped != "" {
				missing = slices.DeleteFunc(missing, func(name string) bool { return name == dropped })
			} else if !slices.Contains(present, made) {
				missing = append(missing, made)
			}
		}
	}
	return missing, nil
}
