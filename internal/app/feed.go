package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/store/schema"
)

// FeedParts is what differs between the consumer on a laptop, on Fargate and in a test.
type FeedParts struct {
	// DB is connected as the feed identity.
	DB *store.DB
	// Key signs checkpoints.
	Key     *signing.Key
	Archive ledger.Archive
	Log     *slog.Logger
	// Announce is called when a tenant's log has grown, and must not block. It may be nil.
	Announce func(tenant string, size int64)
	// Name lets a restarted consumer take back its lease at once. Leave it empty
	// unless no two consumers of that name can be alive together.
	Name string
}

// NewFeed wires the consumer and publishes its key. The caller runs it.
func NewFeed(ctx context.Context, parts FeedParts) (*ledger.Consumer, error) {
	if _, err := schema.Check(ctx, parts.DB); err != nil {
		return nil, err
	}
	if err := parts.DB.PublishKey(ctx, parts.Key.Public); err != nil {
		return nil, err
	}
	if parts.Announce == nil {
		parts.Announce = func(string, int64) {}
	}
	database := ledgerdb.Store{DB: parts.DB}
	return &ledger.Consumer{
		Name:     cmp.Or(parts.Name, rand.Text()),
		Store:    database,
		Source:   database.Source(),
		Key:      parts.Key,
		Archiver: &ledger.Archiver{Store: database, Archive: parts.Archive, Log: parts.Log},
		Announce: parts.Announce,
		Log:      parts.Log,
	}, nil
}
