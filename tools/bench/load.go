package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fleetline/fleetline/client"
)

// load takes the figures that have no baseline.
func (b *bench) load(ctx context.Context, s *server) error {
	project, err := s.project(ctx, "load")
	for _, measure := range []func(context.Context, client.Client) error{b.remember, b.feedLag, b.hotCell, b.fillCaches, b.largestImport} {
		if err == nil {
			err = cmp.Or(measure(ctx, project), s.settle(ctx))
		}
	}
	if err != nil {
		return err
	}
	if peakMB, known := s.peakMemoryMB(); known {
		b.add("peak_memory_mb", peakMB)
	}
	return nil
}

func (s *server) peakMemoryMB() (peakMB float64, known bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if peak == nil {
		progress("This system does not tell a process's peak memory")
		return 0, false
	}
	peakKB, err := strconv.ParseFloat(string(peak[1]), 64)
	return peakKB * 1024 / 1e6, err == nil
}

func (b *bench) remember(ctx context.Context, project client.Client) error {
	progress("Remembering")
	passages := b.corpus.passages
	perS, times, err := together(ctx, clients, min(2000, len(passages)), func(ctx context.Context, n int) error {
		_, err := project.Send(ctx, http.MethodPost, "/v1/remember", map[string]any{
			"action": "record", "idempotency_key": fmt.Sprint("claim-", n), "kind": "fact", "text": passages[n].Text,
			"subject": passages[n].SourceID, "predicate": fmt.Sprint("note ", passages[n].ChunkIndex), "value": n,
		})
		return err
	})
	b.add("remember_per_s", perS)
	b.addTimes("remember", times)
	return err
}

// feedLag is the time from a commit's reply until its receipt reads as confirmed.
func (b *bench) feedLag(ctx context.Context, project client.Client) error {
	progress("Waiting for the feed")
	var lags []time.Duration
	for n := range 100 {
		receiptID, err := book(ctx, project, n, 0)
		if err != nil {
			return err
		}
		lag, err := timed(func() error {
			return await(ctx, "a confirmation", func() (bool, error) {
				reply, err := client.Get[struct {
					Confirmed bool `json:"confirmed"`
				}](ctx, project, "/v1/receipts/"+receiptID)
				return reply.Confirmed, err
			})
		})
		if err != nil {
			return err
		}
		lags = append(lags, lag)
	}
	b.addTimes("feed_lag", lags)
	return nil
}

// fillCaches has the server hold all that it will of a large project, so that the peak is the worst one.
func (b *bench) fillCaches(ctx context.Context, project client.Client) error {
	progress("Filling the server's caches")
	err := ingest(ctx, project, b.corpus.passages)
	for _, query := range b.corpus.queries {
		if err == nil {
			_, err = recall(ctx, project, map[string]any{"query": query})
		}
	}
	return err
}

// largestImport sends as many records, and nearly as many bytes, as one request may have.
func (b *bench) largestImport(ctx context.Context, project client.Client) error {
	const importBytes = 64 << 20
	progress("Sending the largest import")
	records, next := make([]passage, importRecords), 0
	for i := range records {
		var text strings.Builder
		for ; text.Len() < importBytes/importRecords; next++ {
			text.WriteString(b.corpus.passages[next%len(b.corpus.passages)].Text + " ")
		}
		// The rest of a line is for its other fields and for escapes.
		records[i] = passage{"code", strconv.Itoa(i), 0, strings.ToValidUTF8(text.String()[:importBytes/importRecords*97/100], "")}
	}
	body := ndjson(records)
	took, err := timed(func() error {
		_, err := project.Send(ctx, http.MethodPost, "/v1/ingest", body)
		return err
	})
	b.add("largest_import_mb", float64(len(body.Content))/1e6)
	b.add("largest_import_s", took.Seconds())
	return err
}
