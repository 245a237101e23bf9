package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
)

// Each purpose has its own table, so that a login can be allowed to publish one kind of key and not the other.
var insertKey = map[signing.Purpose]string{
	signing.ForReceipts:    `INSERT INTO receipt_keys (public_key) VALUES ($1) ON CONFLICT (public_key) DO NOTHING`,
	signing.ForCheckpoints: `INSERT INTO checkpoint_keys (public_key) VALUES ($1) ON CONFLICT (public_key) DO NOTHING`,
}

// PublishKey adds a key to the key set. Call it before signing with that key.
func (db *DB) PublishKey(ctx context.Context, key signing.PublicKey) error {
	public, err := key.Bytes()
	if err != nil {
		return err
	}
	_, err = Exec(ctx, db, insertKey[key.Purpose], public)
	return err
}

// KeySet returns every key that has been published and not revoked, receipt keys and newer keys first.
func (db *DB) KeySet(ctx context.Context) (set signing.KeySet, err error) {
	var batch pgx.Batch
	var receiptKeys, checkpointKeys []signing.PublicKey
	QueueAll(&batch, &receiptKeys, scanKeyFor(signing.ForReceipts), `SELECT public_key FROM receipt_keys ORDER BY created_at DESC`)
	QueueAll(&batch, &checkpointKeys, scanKeyFor(signing.ForCheckpoints), `SELECT public_key FROM checkpoint_keys ORDER BY created_at DESC`)
	QueueAll(&batch, &set.Revoked, pgx.RowTo[string], `SELECT id FROM revoked_receipt_keys ORDER BY revoked_at`)
	err = db.Send(ctx, &batch)
	isRevoked := func(key signing.PublicKey) bool { return slices.Contains(set.Revoked, key.ID) }
	set.Keys = slices.Concat(slices.DeleteFunc(receiptKeys, isRevoked), checkpointKeys)
	return set, err
}

func scanKeyFor(purpose signing.Purpose) pgx.RowToFunc[signing.PublicKey] {
	return func(row pgx.CollectableRow) (signing.PublicKey, error) {
		public, err := pgx.RowTo[[]byte](row)
		if err != nil {
			return signing.PublicKey{}, err
		}
		return signing.NewPublicKey(public, purpose)
	}
}

// RevokeReceiptKey takes a retired key out of the key set for good. Only the ceremony login can.
func (db *DB) RevokeReceiptKey(ctx context.Context, id string) error {
	set, err := db.KeySet(ctx)
	if err != nil || slices.Contains(set.Revoked, id) {
		return err
	}
	switch slices.IndexFunc(set.Keys, func(key signing.PublicKey) bool { return key.ID == id && key.Purpose == signing.ForReceipts }) {
	case -1:
		return fault.New(fault.NotFound, "not_found", "there is no receipt key %q; `fleetline receipt jwks` lists them", id)
	case 0:
		return fault.New(fault.Conflict, "key_in_use", "key %q still signs receipts; rotate it first", id)
	}
	_, err = Exec(ctx, db, `INSERT INTO revoked_receipt_keys (id) VALUES ($1) ON CONFLICT (id) DO NOTHING`, id)
	return err
}
