package ledger

import (
	"context"
	"time"
)

// stallAfter is the lag at which a consumer with a live heartbeat counts as stuck.
const stallAfter = 30 * time.Second

// State tells a feed that is quiet from one that is stuck.
type State string

// The states.
const (
	Live    State = "live"
	Stalled State = "stalled" // the heartbeat has stopped, or events wait in spite of it
	Stopped State = "stopped" // no consumer holds the lease
)

// Metrics are the feed's raw figures, with ages by the database's clock.
type Metrics struct {
	Mode   Mode   `json:"mode,omitempty" enum:"streaming,polling"`
	Notice string `json:"notice,omitempty" doc:"Why the consumer polls, or what puts the database at risk."`
	// HeartbeatAgeS is nil while no consumer holds the lease.
	HeartbeatAgeS  *float64 `json:"heartbeat_age_s"`
	Backlog        int64    `json:"backlog" doc:"Events that are committed and not yet sealed."`
	LagS           float64  `json:"lag_s" doc:"How long the oldest of them has waited."`
	ArchiveBacklog int64    `json:"archive_backlog" doc:"Receipts that are sealed and not yet archived."`
	ArchiveLagS    float64  `json:"archive_lag_s"`
}

// Health describes the feed.
type Health struct {
	State State `json:"state" enum:"live,stalled,stopped"`
	Metrics
}

// Health reports on the consumer, wherever it runs.
func (l *Log) Health(ctx context.Context) (Health, error) {
	metrics, err := l.Store.Metrics(ctx)
	if err != nil {
		return Health{}, err
	}
	health := Health{State: Live, Metrics: metrics}
	switch {
	case metrics.HeartbeatAgeS == nil:
		health.State = Stopped
	case *metrics.HeartbeatAgeS > leaseTerm.Seconds(), metrics.LagS > stallAfter.Seconds():
		health.State = Stalled
	}
	return health, nil
}
