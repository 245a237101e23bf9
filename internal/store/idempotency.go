package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// SavedReply implements once.Log. It reads outside any transaction: a
// serializable read of the key index would make unrelated writers conflict.
func (db *DB) SavedReply(ctx context.Context, tenant, key string) (*once.Saved, error) {
	saved, _, err := One(ctx, db, pgx.RowToAddrOfStructByPos[once.Saved],
		`SELECT request_sha256, call_id, reply FROM idempotency_keys WHERE tenant = $1 AND key = $2`, tenant, key)
	return saved, err
}

// SaveReply implements once.Saver. If the key is taken, the transaction fails.
func (tx *Tx) SaveReply(request once.Request, reply any) error {
	encoded, err := wire.Marshal(reply)
	if err != nil {
		return fmt.Errorf("encode the reply: %w", err)
	}
	tx.Write(`INSERT INTO idempotency_keys (tenant, key, request_sha256, call_id, reply) VALUES ($1, $2, $3, $4, $5)`,
		request.Tenant, request.Key, request.Digest, request.CallID, string(encoded))
	return nil
}
