// Package consumer wires the changefeed consumer for Fargate: the feed, the S3
// archive, the push to WebSocket clients, its metrics and its health check.
package consumer

import (
	"context"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/run/aws/metrics"
	"github.com/fleetline/fleetline/internal/run/aws/s3archive"
	"github.com/fleetline/fleetline/internal/run/aws/sockets"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/store/socketdb"
)

const (
	connections    = 8
	reportInterval = 15 * time.Second
)

// Run consumes until ctx ends, and then drains.
func Run(ctx context.Context, p *hosted.Process) error {
	key, err := p.SigningKey(ctx, env.CheckpointKeySecret, signing.ForCheckpoints)
	if err != nil {
		return err
	}
	db, err := p.Connect(ctx, grants.Feed, connections)
	if err != nil {
		return err
	}
	defer db.Close()
	log := &ledger.Log{Store: ledgerdb.Store{DB: db}}
	feed, err := app.NewFeed(ctx, app.FeedParts{
		DB: db, Key: key, Archive: s3archive.New(p.AWS, p.Setting(env.ArchiveBucket)), Log: p.Log, Announce: log.Announce,
	})
	if err != nil {
		return err
	}
	pusher := &sockets.Pusher{
		Consumer: feed.Name, Store: socketdb.Store{DB: db}, Ledger: log, Log: p.Log,
		Connections: sockets.Connections{AWS: p.AWS, URL: p.Setting(env.StreamCallbackURL)},
	}
	stopAnswering, err := answerHealthChecks(p.Setting(env.HealthAddress), log)
	if err != nil {
		return err
	}
	defer func() { _ = stopAnswering() }()

	var running sync.WaitGroup
	running.Go(func() { feed.Run(ctx) })
	running.Go(func() { pusher.Run(ctx) })
	running.Go(func() { report(ctx, p, log) })
	running.Wait()
	return nil
}

// report logs the feed's metrics. It logs none while the database cannot be read, and missing data fires the lag alarm.
func report(ctx context.Context, p *hosted.Process, log *ledger.Log) {
	for ctx.Err() == nil {
		if health, err := log.Health(ctx); err == nil {
			metrics.Report(ctx, p.Log, map[metrics.Metric]float64{
				metrics.FeedLagSeconds:    health.LagS,
				metrics.ArchiveBacklog:    float64(health.ArchiveBacklog),
				metrics.ArchiveLagSeconds: health.ArchiveLagS,
			})
		}
		wait.For(ctx, reportInterval)
	}
}
