package app

import (
	"context"
	"os"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// startFeed runs the consumer until the instance closes.
func (l *Local) startFeed(ctx context.Context) error {
	db, err := l.Open(ctx, grants.Feed)
	if err != nil {
		return err
	}
	key, err := l.SigningKey(signing.ForCheckpoints)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	consumer, err := NewFeed(ctx, FeedParts{
		DB: db, Key: key, Archive: l.Dir.Archive(), Log: l.Parts.Log, Announce: l.Services.Ledger.Announce,
		// The data directory's lock admits one instance at a time.
		Name: signing.SHA256([]byte(host + l.Dir.Path() + key.Public.ID)),
	})
	if err != nil {
		return err
	}
	l.inBackground(consumer.Run)
	l.followRotation(db, key)
	return nil
}
