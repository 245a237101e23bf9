package cockroach

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
)

const (
	// maxUnresolved bounds the rows that wait in memory for a resolved mark.
	maxUnresolved = 200_000
	openTimeout   = 3 * time.Second
)

// Changefeed streams the outbox by a sinkless changefeed.
type Changefeed struct{ DB *store.DB }

// Open implements ledger.Source.
func (s Changefeed) Open(ctx context.Context, cursor string) (ledger.Stream, error) {
	opening, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	if cursor == "" {
		// With no cursor at all, the feed would begin by replaying the whole outbox.
		var err error
		if cursor, _, err = store.One(opening, s.DB, pgx.RowTo[string], `SELECT cluster_logical_timestamp()::text`); err != nil {
			return nil, err
		}
	}
	from, err := parseHLC(cursor)
	if err != nil {
		return nil, errors.Join(err, ledger.ErrCursorLost)
	}
	conn, err := s.DB.ConnectOutsidePool(opening, nil)
	if err != nil {
		return nil, ledger.CannotStream("the database refused the changefeed's connection", err)
	}
	reading, stop := context.WithCancel(ctx)
	rows := make(chan changefeedRow, 256)
	go func() {
		defer close(rows)
		defer store.CloseConn(conn) // closing the result instead would wait for a query that never ends
		result := conn.ExecParams(reading, changefeedStatement(from), nil, nil, nil, nil)
		for result.NextRow() && reading.Err() == nil {
			rows <- decodeChangefeedRow(result.Values())
		}
		if reading.Err() == nil {
			_, err := result.Close()
			rows <- changefeedRow{err: explainChangefeed(err)}
		}
	}()
	return &changefeedStream{rows: rows, stop: stop, resolved: from}, nil
}

func changefeedStatement(from hlc) string {
	return `CREATE CHANGEFEED FOR TABLE outbox WITH updated, resolved = '1s', min_checkpoint_frequency = '1s', cursor = '` + from.String() + `'`
}

func explainChangefeed(err error) error {
	switch {
	case err == nil:
		return errors.New("the database ended the changefeed")
	case strings.Contains(err.Error(), "GC threshold"):
		return errors.Join(err, ledger.ErrCursorLost)
	case store.IsDenied(err):
		return ledger.CannotStream("the feed's login lacks the CHANGEFEED privilege on the outbox", err)
	case strings.Contains(err.Error(), "kv.rangefeed.enabled"):
		return ledger.CannotStream("the cluster setting kv.rangefeed.enabled is off", err)
	}
	return err
}

// hlc is a timestamp of CockroachDB's hybrid logical clock.
type hlc struct{ wallNanos, logical uint64 }

func parseHLC(text string) (hlc, error) {
	wallText, logicalText, _ := strings.Cut(text, ".")
	wall, wallErr := strconv.ParseUint(wallText, 10, 63)
	logical, logicalErr := strconv.ParseUint(cmp.Or(logicalText, "0"), 10, 63)
	if wallErr != nil || logicalErr != nil {
		return hlc{}, fmt.Errorf("%q is not a cluster timestamp", text)
	}
	return hlc{wall, logical}, nil
}

func (h hlc) String() string { return fmt.Sprintf("%d.%010d", h.wallNanos, h.logical) }

func (h hlc) compare(other hlc) int {
	return cmp.Or(cmp.Compare(h.wallNanos, other.wallNanos), cmp.Compare(h.logical, other.logical))
}

// changefeedRow is a new event, a resolved mark, a deletion (neither), or a failure.
type changefeedRow struct {
	at       hlc
	eventID  uuid.UUID
	resolved bool
	err      error
}

// decodeChangefeedRow reads the columns table, key and value.
func decodeChangefeedRow(columns [][]byte) changefeedRow {
	var value struct {
		After struct {
			ID uuid.UUID `json:"id"`
		} `json:"after"`
		Updated  string `json:"updated"`
		Resolved string `json:"resolved"`
	}
	if len(columns) != 3 {
		return changefeedRow{err: fmt.Errorf("a changefeed row has %d columns, not 3", len(columns))}
	}
	document := columns[2]
	// In the text format, a bytes column is spelt in hex.
	if spelt, isHex := bytes.CutPrefix(document, []byte(`\x`)); isHex {
		document, _ = hex.AppendDecode(nil, spelt) // what a bad digit cuts short is refused as JSON
	}
	if err := wire.Unmarshal(document, &value); err != nil {
		return changefeedRow{err: fmt.Errorf("decode a changefeed row: %w", err)}
	}
	at, err := parseHLC(cmp.Or(value.Resolved, value.Updated))
	return changefeedRow{at: at, eventID: value.After.ID, resolved: value.Resolved != "", err: err}
}

// changefeedStream puts rows in commit order. They arrive in order for each key
// alone, so a row is held until a resolved mark says that none is older.
type changefeedStream struct {
	rows <-chan changefeedRow
	stop func()
	held []changefeedRow
	// resolved is the last mark, the only safe cursor: a row's own time could skip another.
	resolved hlc
	// ready rows precede the mark in nextResolved, and Next has yet to return them.
	ready        []changefeedRow
	nextResolved hlc
}

func (s *changefeedStream) Cursor() string                    { return s.resolved.String() }
func (s *changefeedStream) Warning() string                   { return "" }
func (s *changefeedStream) Acknowledge(context.Context) error { return nil }

func (s *changefeedStream) Close() {
	s.stop()
	for range s.rows {
	}
}

func (s *changefeedStream) Next(ctx context.Context, wait time.Duration, limit int) ([]ledger.Commit, error) {
	if len(s.ready) == 0 {
		if err := s.awaitMark(ctx, wait); err != nil {
			return nil, err
		}
	}
	commits := make([]ledger.Commit, min(limit, len(s.ready)))
	for i, row := range s.ready[:len(commits)] {
		commits[i] = ledger.Commit{EventID: row.eventID, At: time.Unix(0, int64(row.at.wallNanos))}
	}
	if s.ready = s.ready[len(commits):]; len(s.ready) == 0 && s.nextResolved.compare(s.resolved) > 0 {
		s.resolved = s.nextResolved
	}
	return commits, nil
}

func (s *changefeedStream) awaitMark(ctx context.Context, wait time.Duration) error {
	timeout := time.After(wait)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return nil
		case row, open := <-s.rows:
			switch {
			case !open:
				return errors.New("the changefeed is closed")
			case row.err != nil:
				return row.err
			case row.resolved:
				s.release(row.at)
				return nil
			case len(s.held) == maxUnresolved:
				return fmt.Errorf("the changefeed is too far behind: %w", ledger.ErrCursorLost)
			case row.eventID != uuid.Nil:
				s.held = append(s.held, row)
			}
		}
	}
}

func (s *changefeedStream) release(mark hlc) {
	// A transaction's events share a timestamp, and their ids ascend.
	slices.SortFunc(s.held, func(a, b changefeedRow) int {
		return cmp.Or(a.at.compare(b.at), bytes.Compare(a.eventID[:], b.eventID[:]))
	})
	count := 0
	for count < len(s.held) && s.held[count].at.compare(mark) <= 0 {
		count++
	}
	s.ready, s.held, s.nextResolved = s.held[:count], s.held[count:], mark
}
