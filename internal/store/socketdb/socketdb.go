// Package socketdb keeps the WebSocket clients that API Gateway holds, where the consumer can find them.
package socketdb

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
)

// Socket is one client.
type Socket struct {
	ID string
	// Caller has no roles: they were checked at the handshake.
	Caller    scope.Caller
	KeyID     *uuid.UUID
	ExpiresAt time.Time
	// Since is nil until the client subscribes, and then the cursor that it has reached.
	Since *string
	// Revoked is set once the socket's key is.
	Revoked bool
}

// Store keeps the sockets.
type Store struct{ DB *store.DB }

// Add records a socket, unless it is there already.
func (s Store) Add(ctx context.Context, socket Socket) error {
	caller := socket.Caller
	_, err := store.Exec(ctx, s.DB, `INSERT INTO sockets (id, tenant, project, agent, key_id, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO NOTHING`,
		socket.ID, caller.Tenant, caller.Project, caller.Agent, socket.KeyID, socket.ExpiresAt)
	return err
}

// Subscribe sets the first cursor. It does nothing to a socket that has subscribed already.
func (s Store) Subscribe(ctx context.Context, id, since string) error {
	_, err := store.Exec(ctx, s.DB, `UPDATE sockets SET since = $2 WHERE id = $1 AND since IS NULL`, id, since)
	return err
}

// Advance saves the cursor that a socket has reached.
func (s Store) Advance(ctx context.Context, id, cursor string) error {
	_, err := store.Exec(ctx, s.DB, `UPDATE sockets SET since = $2 WHERE id = $1 AND since <> $2`, id, cursor)
	return err
}

// Remove forgets a socket.
func (s Store) Remove(ctx context.Context, id string) error {
	_, err := store.Exec(ctx, s.DB, `DELETE FROM sockets WHERE id = $1`, id)
	return err
}

// ListIfLeader lists every socket while consumer holds the feed's lease, and otherwise none.
func (s Store) ListIfLeader(ctx context.Context, consumer string) ([]Socket, error) {
	return store.All(ctx, s.DB, scanSocket, `
		SELECT s.id, s.tenant, s.project, s.agent, s.key_id, s.expires_at, s.since, r.key_id IS NOT NULL
		FROM sockets s LEFT JOIN key_revocations r ON r.key_id = s.key_id
		WHERE EXISTS (SELECT 1 FROM feed_lease WHERE holder = $1)`, consumer)
}

func scanSocket(row pgx.CollectableRow) (socket Socket, err error) {
	caller := &socket.Caller
	err = row.Scan(&socket.ID, &caller.Tenant, &caller.Project, &caller.Agent, &socket.KeyID, &socket.ExpiresAt, &socket.Since, &socket.Revoked)
	return socket, err
}
