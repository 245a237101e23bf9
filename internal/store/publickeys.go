package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// PublishKey adds a key to the key set. Call it before signing with that key.
func (db *DB) PublishKey(ctx context.Context, key signing.PublicKey) error {
	jwk, err := wire.Marshal(key)
	if err != nil {
		return err
	}
	_, err = Exec(ctx, db, `INSERT INTO public_keys (id, purpose, jwk) VALUES ($1, $2, $3) ON CONFLICT (id) DO NOTHING`,
		key.ID, key.Purpose, string(jwk))
	return err
}

// KeySet returns every key that has been published, receipt keys and newer keys first.
func (db *DB) KeySet(ctx context.Context) (signing.KeySet, error) {
	keys, err := All(ctx, db, RowToJSON[signing.PublicKey], `SELECT jwk FROM public_keys ORDER BY purpose DESC, created_at DESC`)
	return signing.KeySet{Keys: keys}, err
}

// RowToJSON scans a row whose one column is a JSON document.
func RowToJSON[T any](row pgx.CollectableRow) (T, error) {
	var document []byte
	var value T
	if err := row.Scan(&document); err != nil {
		return value, err
	}
	err := wire.Unmarshal(document, &value)
	return value, err
}
