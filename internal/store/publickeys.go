package store

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/signing"
)

// PublishKey adds a key to the key set. Call it before signing with that key.
func (db *DB) PublishKey(ctx context.Context, key signing.PublicKey) error {
	jwk, err := JSONText(key)
	if err != nil {
		return err
	}
	_, err = Exec(ctx, db, `INSERT INTO public_keys (id, purpose, jwk) VALUES ($1, $2, $3) ON CONFLICT (id) DO NOTHING`,
		key.ID, key.Purpose, jwk)
	return err
}

// KeySet returns every key that has been published, receipt keys and newer keys first.
func (db *DB) KeySet(ctx context.Context) (signing.KeySet, error) {
	keys, err := All(ctx, db, RowToJSON[signing.PublicKey], `SELECT jwk FROM public_keys ORDER BY purpose DESC, created_at DESC`)
	return signing.KeySet{Keys: keys}, err
}
