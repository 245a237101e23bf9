package ledger

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// Latest is the cursor that skips everything sealed so far.
const Latest = "latest"

// cursorAt joins a position to the start of its leaf's hash, since after a restore another event may take that position.
// Where there is no entry to see, the position stands alone.
func cursorAt(position int64, hashes []tlog.Hash) string {
	if len(hashes) == 0 {
		return strconv.FormatInt(position, 10)
	}
	return fmt.Sprintf("%d-%x", position, hashes[0][:4])
}

// cursorAt leaves an event of the first release the cursor that it had.
func (s Span) cursorAt(position int64, hashes []tlog.Hash) string {
	if position <= s.plainCursors {
		hashes = nil
	}
	return cursorAt(position, hashes)
}

func (l *Log) countPlainCursors(ctx context.Context, tenant string) (int64, error) {
	if count, known := l.plainCursors.Load(tenant); known {
		return count.(int64), nil
	}
	count, err := l.Store.PlainCursors(ctx, tenant)
	if err == nil {
		l.plainCursors.Store(tenant, count)
	}
	return count, err
}

func (l *Log) readCursorAt(ctx context.Context, tenant string, position int64) (string, error) {
	hashes, err := l.Store.Hashes(ctx, tenant, []int64{position})
	return cursorAt(position, hashes[position]), err
}

// cursorAfter gives the cursor from which to go on, once a span's entries have been read.
func (l *Log) cursorAfter(ctx context.Context, span Span, entries []Sealed) (string, error) {
	reached := span.reached(entries)
	if last := len(entries) - 1; last >= 0 && entries[last].Position == reached {
		return span.cursorAt(reached, entries[last].Hashes), nil
	}
	hashes, err := l.Store.Hashes(ctx, span.Tenant, []int64{reached})
	return span.cursorAt(reached, hashes[reached]), err
}

// positionOf reads a cursor, or a bare position, in a log of the given size.
func (l *Log) positionOf(ctx context.Context, tenant, cursor string, size int64) (int64, error) {
	switch cursor {
	case "":
		return 0, nil
	case Latest:
		return size, nil
	}
	number, _, hasHash := strings.Cut(cursor, "-")
	position, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return 0, fault.Field("since", "must be a cursor from an earlier reply, or %q", Latest)
	}
	current := cursor
	if hasHash {
		if current, err = l.readCursorAt(ctx, tenant, position); err != nil {
			return 0, err
		}
	}
	if position > size || current != cursor {
		return 0, fault.New(fault.Conflict, "cursor_ahead",
			"since names an event that this ledger does not have: the cursor is from another instance, or from before a restore; read again with since 0")
	}
	return position, nil
}
