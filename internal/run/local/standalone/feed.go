package standalone

import (
	"context"
	"os"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// startFeed runs the consumer until the instance closes.
func (s *Server) startFeed(ctx context.Context) error {
	db, err := s.Open(ctx, grants.Feed)
	if err != nil {
		return err
	}
	key, err := s.SigningKey(signing.ForCheckpoints)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	consumer, err := app.NewFeed(ctx, app.FeedParts{
		DB: db, Key: key, Archive: s.Dir.Archive(), Log: s.Parts.Log, Announce: s.Services.Ledger.Announce,
		// This name is unique, because only one instance at a time can hold the data directory.
		Name: signing.SHA256([]byte(host + s.Dir.Path() + key.Public.ID)),
	})
	if err != nil {
		return err
	}
	s.inBackground(consumer.Run)
	s.watchKeyFile(db, key)
	return nil
}
