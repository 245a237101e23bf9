package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/run/local"
)

// evidence is what clients were told, and what the database and the archives hold afterwards.
type evidence struct {
	history []operation
	// files holds the word in each file that the actors last synced, by its source id.
	files map[string]string

	routes    map[string]versions
	claims    []storedClaim
	receipts  []storedReceipt
	chunks    []storedChunk
	positions map[storedPosition]bool
	outbox    []string
	// eventsAtLast is how many events there were once the follower had been read.
	eventsAtLast int

	// found holds the word of each chunk that a search for that word found, by its source id.
	found map[string]string
	// revocations holds the route of each revoke command that a project can list, by the command's id.
	revocations map[string]string
	heard       []receivedEvent
	keys        jose.JSONWebKeySet

	archives []string
	// auditFailures is what `fleetline audit` said, for each server where it failed.
	auditFailures []string
}

type receivedEvent struct {
	ID        string `json:"id"`
	Position  int64  `json:"position"`
	Type      string `json:"type"`
	SubjectID string `json:"subject_id"`
}

// follower reads the feed all through the drill, from whichever server answers.
type follower struct {
	mu    sync.Mutex
	heard []receivedEvent
}

func follow(ctx context.Context, c *cluster) *follower {
	type page struct {
		Events []receivedEvent `json:"events"`
		Cursor string          `json:"cursor"`
	}
	f := &follower{}
	go func() {
		for cursor := ""; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
			next, err := client.Get[page](attempt, c.anyServer(), "/v1/events?limit=500&since="+cursor)
			if cancel(); err == nil {
				f.mu.Lock()
				f.heard, cursor = append(f.heard, next.Events...), next.Cursor
				f.mu.Unlock()
			}
		}
	}()
	return f
}

func (f *follower) soFar() []receivedEvent {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.heard
}

func gather(ctx context.Context, c *cluster, work *workload, feed *follower) (*evidence, error) {
	if err := storeAfresh(ctx, c); err != nil {
		return nil, err
	}
	if err := settle(ctx, c, work.sabotage); err != nil {
		return nil, err
	}
	e := &evidence{history: work.history, files: map[string]string{}, revocations: map[string]string{}}
	if err := e.readDatabase(ctx, c); err != nil {
		return nil, err
	}
	// Flights go on becoming overdue, so the follower may hear of more than was read.
	sealed := fmt.Sprint(`SELECT count(*) >= `, len(e.outbox), ` FROM ledger_entries`)
	err := eventually(ctx, "the follower to catch up", func() bool {
		e.heard = feed.soFar()
		return len(e.heard) > 0 && c.isTrue(ctx, sealed) && c.isTrue(ctx, fmt.Sprint(`SELECT size <= `, e.heard[len(e.heard)-1].Position, ` FROM ledger_heads`))
	})
	if err != nil {
		return nil, err
	}
	later, err := query(ctx, c, pgx.RowTo[string], `SELECT id::text FROM outbox`)
	if err != nil {
		return nil, err
	}
	e.eventsAtLast = len(later)

	keys := map[string]string{}
	for _, a := range work.actors {
		keys[a.project] = a.key
		for name, file := range a.folder.files {
			e.files[a.folder.name+"/"+name] = string(file.Data)
		}
	}
	var audits sync.WaitGroup
	failures := make([]string, len(c.servers))
	for i, s := range c.servers {
		e.archives = append(e.archives, s.archive())
		audits.Go(func() {
			if said, err := c.command(s, "audit").CombinedOutput(); err != nil {
				failures[i] = fmt.Sprintf("%.160q", said)
			}
		})
	}
	e.keys, err = client.Get[jose.JSONWebKeySet](ctx, c.anyServer(), "/.well-known/jwks.json")
	err = errors.Join(err, e.listRevocations(ctx, c, keys), e.searchForChunks(ctx, c, keys))
	audits.Wait()
	e.auditFailures = slices.DeleteFunc(failures, func(said string) bool { return said == "" })
	return e, err
}

// storeAfresh ingests every text again, in the admin's empty project and with no faults, to learn the vector that it should have.
func storeAfresh(ctx context.Context, c *cluster) error {
	lines, err := query(ctx, c, pgx.RowTo[string], `
		SELECT json_build_object('source', 'markdown', 'source_id', sha256, 'text', text)::text FROM chunks`)
	for batch := range slices.Chunk(lines, 2000) {
		if err == nil {
			_, err = c.anyServer().Ingest(ctx, []byte(strings.Join(batch, "\n")), client.IngestOptions{})
		}
	}
	return err
}

// settle waits for the work that the servers do in the background.
func settle(ctx context.Context, c *cluster, sabotaged bool) error {
	err := errors.Join(
		c.await(ctx, "the vectors", `SELECT NOT EXISTS (SELECT FROM search_segments s JOIN search_models m USING (tenant, project)
			WHERE s.pending_count > 0 OR s.model <> m.model OR m.previous_model <> '')`),
		c.await(ctx, "the feed", `SELECT NOT EXISTS (SELECT FROM outbox_pending JOIN outbox ON id = event_id)`))
	if err != nil || sabotaged {
		return err
	}
	if err := c.await(ctx, "the archive", `SELECT NOT EXISTS (SELECT FROM archive_pending)`); err != nil {
		return err
	}
	return eventually(ctx, "every server to copy the archive", func() bool {
		return !slices.ContainsFunc(c.servers, func(s *server) bool {
			next, _, _ := local.Archive(s.archive()).NextBatch()
			return !c.isTrue(ctx, fmt.Sprint(`SELECT newest < `, next, ` FROM archive_batches`))
		})
	})
}

func (e *evidence) listRevocations(ctx context.Context, c *cluster, projectKeys map[string]string) error {
	for _, key := range projectKeys {
		for command, err := range c.anyServer().WithKey(key).AllCommands(ctx, client.ListCommandsOptions{State: "pending", Limit: 1000}) {
			if err != nil {
				return err
			}
			if command.Kind == "revoke" {
				e.revocations[command.ID] = command.RouteID
			}
		}
	}
	return nil
}

var markerPattern = regexp.MustCompile(`marker\w+`)

// searchForChunks looks for each chunk by its word, since a row that no segment names is as good as lost.
func (e *evidence) searchForChunks(ctx context.Context, c *cluster, projectKeys map[string]string) error {
	type reply struct {
		Data struct {
			Hits []struct {
				SourceID string `json:"source_id"`
			} `json:"hits"`
		} `json:"data"`
	}
	e.found = map[string]string{}
	for _, chunk := range e.chunks {
		marker := markerPattern.FindString(chunk.Text)
		request := map[string]any{"action": "search", "query": marker, "source": "markdown", "lane": "lexical"}
		results, err := client.Post[reply](ctx, c.anyServer().WithKey(projectKeys[chunk.Project]), "/v1/recall", request)
		if err != nil {
			return err
		}
		for _, hit := range results.Data.Hits {
			if hit.SourceID == chunk.SourceID {
				e.found[chunk.SourceID] = marker
			}
		}
	}
	return nil
}
