// Package metrics reports figures as JSON log lines, which CloudWatch's metric
// filters pick up. That needs no network call and no permission.
package metrics

import (
	"context"
	"log/slog"
)

// Metric is something measured. Its name is the field of the log line that holds it.
type Metric string

// The metrics, which the dashboard and the alarms are built from.
const (
	Retries           Metric = "retries"
	RetriesExhausted  Metric = "retries_exhausted"
	FeedLagSeconds    Metric = "feed_lag_seconds"
	ArchiveBacklog    Metric = "archive_backlog"
	ArchiveLagSeconds Metric = "archive_lag_seconds"
)

// Field selects the metric in a metric filter.
func (m Metric) Field() string { return "$.metrics." + string(m) }

// Report records one value of each metric. The log must write JSON.
func Report(ctx context.Context, log *slog.Logger, values map[Metric]float64) {
	log.InfoContext(ctx, "measured", "metrics", values)
}
