// Package socketdb is the SQL behind package sockets.
package socketdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/run/aws/sockets"
	"github.com/fleetline/fleetline/internal/store"
)

// Store implements sockets.Store.
type Store struct{ DB *store.DB }

// Add implements sockets.Store.
func (s Store) Add(ctx context.Context, socket sockets.Socket) error {
	caller := socket.Caller
	_, err := store.Exec(ctx, s.DB, `INSERT INTO sockets (id, tenant, project, agent, key_id, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO NOTHING`,
		socket.ID, caller.Tenant, caller.Project, caller.Agent, socket.KeyID, socket.ExpiresAt)
	return err
}

// Subscribe implements sockets.Store.
func (s Store) Subscribe(ctx context.Context, id, since string) error {
	_, err := store.Exec(ctx, s.DB, `UPDATE sockets SET since = $2 WHERE id = $1 AND since IS NULL`, id, since)
	return err
}

// Advance implements sockets.Store.
func (s Store) Advance(ctx context.Context, id, cursor string) error {
	_, err := store.Exec(ctx, s.DB, `UPDATE sockets SET since = $2 WHERE id = $1 AND since <> $2`, id, cursor)
	return err
}

// Remove implements sockets.Store.
func (s Store) Remove(ctx context.Context, id string) error {
	_, err := store.Exec(ctx, s.DB, `DELETE FROM sockets WHERE id = $1`, id)
	return err
}

// LedBy implements sockets.Store.
func (s Store) LedBy(ctx context.Context, consumer string) ([]sockets.Socket, error) {
	return store.All(ctx, s.DB, scanSocket, `
		SELECT s.id, s.tenant, s.project, s.agent, s.key_id, s.expires_at, s.since, r.key_id IS NOT NULL
		FROM sockets s LEFT JOIN key_revocations r ON r.key_id = s.key_id
		WHERE EXISTS (SELECT 1 FROM feed_lease WHERE holder = $1)`, consumer)
}

func scanSocket(row pgx.CollectableRow) (socket sockets.Socket, err error) {
	caller := &socket.Caller
	err = row.Scan(&socket.ID, &caller.Tenant, &caller.Project, &caller.Agent, &socket.KeyID, &socket.ExpiresAt, &socket.Since, &socket.Revoked)
	return socket, err
}
