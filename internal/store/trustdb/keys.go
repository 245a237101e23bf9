// Package trustdb is the SQL behind package trust.
package trustdb

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/trust"
)

// Store implements the storage that package trust needs.
type Store struct{ *store.DB }

var scanKey = pgx.RowToAddrOfStructByPos[trust.Key]

// AddKey implements trust.KeyStore.
func (s Store) AddKey(ctx context.Context, key trust.Key, secretSHA256 []byte, events ...event.Event) error {
	return s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		if err := addProject(ctx, tx, key.Tenant, key.Project); err != nil {
			return err
		}
		added, err := store.Exec(ctx, tx, `INSERT INTO api_keys (id, secret_sha256, tenant, project, agent, roles, created_at, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (secret_sha256) DO NOTHING`,
			key.ID, secretSHA256, key.Tenant, key.Project, key.Agent, key.Roles, key.CreatedAt, key.ExpiresAt)
		if err != nil || added == 0 {
			return err
		}
		return tx.Append(events...)
	})
}

// KeysBySecret implements trust.KeyStore.
func (s Store) KeysBySecret(ctx context.Context, secretSHA256s [][]byte) (map[string]trust.Key, error) {
	type row struct {
		trust.Key
		SecretSHA256 []byte
	}
	rows, err := store.All(ctx, s.DB, pgx.RowToStructByPos[row], `
		SELECT id, tenant, project, agent, roles, created_at, expires_at, (SELECT revoked_at FROM key_revocations WHERE key_id = id), secret_sha256
		FROM api_keys WHERE secret_sha256 = ANY($1)`, secretSHA256s)
	keys := make(map[string]trust.Key, len(rows))
	for _, found := range rows {
		keys[string(found.SecretSHA256)] = found.Key
	}
	return keys, err
}

// Keys implements trust.KeyStore.
func (s Store) Keys(ctx context.Context, tenant string, after uuid.UUID, limit int) ([]trust.Key, error) {
	return store.All(ctx, s.DB, pgx.RowToStructByPos[trust.Key], `
		SELECT id, tenant, project, agent, roles, created_at, expires_at, revoked_at
		FROM api_keys LEFT JOIN key_revocations ON key_id = id WHERE tenant = $1 AND id > $2 ORDER BY id LIMIT $3`, tenant, after, limit)
}

// LiveKeys returns every tenant's keys that are neither revoked nor expired. It reads a backup
// of any release before that is migrated, and one whose first start never got that far.
func (s Store) LiveKeys(ctx context.Context) ([]trust.Key, error) {
	keys, err := store.All(ctx, s.DB, pgx.RowToStructByPos[trust.Key], `
		SELECT id, tenant, project, agent, roles, created_at, expires_at, revoked_at
		FROM api_keys LEFT JOIN key_revocations ON key_id = id
		WHERE revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now()) ORDER BY tenant, id`)
	if store.IsMissingTable(err) {
		return nil, nil
	}
	return keys, err
}

// RevokeKey implements trust.KeyStore.
func (s Store) RevokeKey(ctx context.Context, id uuid.UUID, revoked event.Event) (key *trust.Key, err error) {
	options := store.TxOptions{RaceConstraints: []string{"key_revocations_pkey"}}
	err = s.Transact(ctx, options, func(tx *store.Tx) error {
		key, _, err = store.One(ctx, tx, scanKey, `
			SELECT id, tenant, project, agent, roles, created_at, expires_at, revoked_at
			FROM api_keys LEFT JOIN key_revocations ON key_id = id WHERE tenant = $1 AND id = $2`, revoked.Tenant, id)
		if err != nil || key == nil || key.RevokedAt != nil {
			return err
		}
		key.RevokedAt = &revoked.OccurredAt
		tx.Write(`INSERT INTO key_revocations (key_id, revoked_at) VALUES ($1, $2)`, id, key.RevokedAt)
		return tx.Append(revoked)
	})
	return key, err
}
