package store

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// QueueRules adds to a batch the read of one section of the rulebook in force:
// "policy" for airspace, "memory" for claims. Once the batch is sent, *version
// is the rulebook's, and *rules holds the section. The caller sets *rules to
// the built-in ones first, and they stay if the tenant has not replaced them.
func QueueRules[T any](batch *pgx.Batch, tenant, section string, version *int64, rules *T) {
	batch.Queue(`SELECT version, document FROM rulebook_versions WHERE tenant = $1 ORDER BY version DESC LIMIT 1`, tenant).
		Query(func(rows pgx.Rows) error {
			if !rows.Next() {
				return rows.Err()
			}
			var document []byte
			if err := rows.Scan(version, &document); err != nil {
				return err
			}
			var sections map[string]wire.Raw
			if err := wire.Unmarshal(document, &sections); err != nil {
				return fmt.Errorf("read rulebook %d: %w", *version, err)
			}
			if sections[section] == nil {
				return nil
			}
			*rules = *new(T)
			return wire.Unmarshal(sections[section], rules)
		})
}
