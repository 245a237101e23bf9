// Package trustdb is the SQL behind package trust.
package trustdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/trust"
)

// Store implements the storage that package trust needs.
type Store struct{ DB *store.DB }

// AddKey implements trust.KeyStore.
func (s Store) AddKey(ctx context.Context, key trust.Key) error {
	holder := key.Caller
	return s.DB.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		tx.Write(`INSERT INTO tenants (name, created_at) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`,
			holder.Tenant, key.CreatedAt)
		tx.Write(`INSERT INTO projects (tenant, name, created_at) VALUES ($1, $2, $3) ON CONFLICT (tenant, name) DO NOTHING`,
			holder.Tenant, holder.Project, key.CreatedAt)
		tx.Write(`INSERT INTO api_keys (id, secret_sha256, tenant, project, agent, roles, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (secret_sha256) DO NOTHING`,
			key.ID, key.SecretSHA256, holder.Tenant, holder.Project, holder.Agent, holder.Roles, key.CreatedAt)
		return nil
	})
}

// KeyBySecret implements trust.KeyStore.
func (s Store) KeyBySecret(ctx context.Context, secretSHA256 []byte) (*trust.Key, error) {
	key, _, err := store.One(ctx, s.DB, scanKey,
		`SELECT id, secret_sha256, tenant, project, agent, roles, created_at FROM api_keys WHERE secret_sha256 = $1`, secretSHA256)
	return key, err
}

func scanKey(row pgx.CollectableRow) (*trust.Key, error) {
	var key trust.Key
	holder := &key.Caller
	return &key, row.Scan(&key.ID, &key.SecretSHA256, &holder.Tenant, &holder.Project, &holder.Agent, &holder.Roles, &key.CreatedAt)
}
