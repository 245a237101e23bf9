package cockroach

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/ledger"
)

// These rows follow CockroachDB's documentation. None was captured from a cluster.

func eventRow(digit int, updated string) [][]byte {
	id := fmt.Sprintf("00000000-0000-7000-8000-%012d", digit)
	return [][]byte{[]byte("outbox"), []byte(`["` + id + `"]`),
		[]byte(`{"after": {"id": "` + id + `", "facts": "{}"}, "updated": "` + updated + `"}`)}
}

func markRow(resolved string) [][]byte {
	return [][]byte{nil, nil, []byte(`{"resolved": "` + resolved + `"}`)}
}

func streamOf(rows ...[][]byte) *changefeedStream {
	decoded := make(chan changefeedRow, len(rows))
	for _, row := range rows {
		decoded <- decodeChangefeedRow(row)
	}
	return &changefeedStream{rows: decoded, resolved: hlc{wallNanos: 1}}
}

func wantNext(t *testing.T, stream *changefeedStream, limit int, cursor string, digits ...byte) {
	t.Helper()
	commits, err := stream.Next(t.Context(), 200*time.Millisecond, limit)
	var got []byte
	for _, commit := range commits {
		got = append(got, commit.EventID[15])
	}
	if err != nil || !slices.Equal(got, digits) || stream.Cursor() != cursor {
		t.Errorf("got events %v and cursor %s (%v), want %v and %s", got, stream.Cursor(), err, digits, cursor)
	}
}

func TestAChangefeedReleasesRowsInCommitOrderAtEachMark(t *testing.T) {
	deletion := [][]byte{[]byte("outbox"), []byte(`["x"]`), []byte(`{"after": null, "updated": "150.0000000000"}`)}
	stream := streamOf(
		eventRow(4, "300.0000000000"), eventRow(1, "100.0000000010"), eventRow(3, "100.0000000002"), eventRow(2, "100.0000000002"),
		deletion, markRow("200.0000000000"), markRow("300.0000000000"), eventRow(5, "400.0000000000"))

	wantNext(t, stream, 2, "1.0000000000", 2, 3) // the mark is no safe cursor while a row before it is undelivered
	wantNext(t, stream, 2, "200.0000000000", 1)
	wantNext(t, stream, 2, "300.0000000000", 4)
	wantNext(t, stream, 2, "300.0000000000") // no mark covers the last row yet
}

func TestAChangefeedRowGivesItsCommitTimeInEitherWireFormat(t *testing.T) {
	plain := eventRow(1, "1798200000123456789.0000000003")
	spelt := [][]byte{plain[0], plain[1], []byte(`\x` + hex.EncodeToString(plain[2]))}
	for _, row := range [][][]byte{plain, spelt} {
		commits, err := streamOf(row, markRow("1798200001000000000.0000000000")).Next(t.Context(), time.Second, 10)
		if err != nil || len(commits) != 1 || !commits[0].At.Equal(time.Unix(1798200000, 123456789)) {
			t.Errorf("%s gave %v (%v)", row[2], commits, err)
		}
	}
}

func TestAMalformedChangefeedRowFailsTheStream(t *testing.T) {
	for _, row := range [][][]byte{
		{[]byte("outbox")}, {nil, nil, []byte("{")}, {nil, nil, []byte(`\xzz`)}, {nil, nil, []byte("{}")},
		eventRow(1, "soon"), markRow("1'; DROP TABLE outbox; --"),
	} {
		if _, err := streamOf(row).Next(t.Context(), time.Second, 10); err == nil {
			t.Errorf("%q was accepted", row)
		}
	}
}

func TestChangefeedRefusals(t *testing.T) {
	expired := &pgconn.PgError{Code: "XXUUU", Message: "batch timestamp 1.0,0 must be after replica GC threshold 2.0,0"}
	if err := explainChangefeed(expired); !errors.Is(err, ledger.ErrCursorLost) {
		t.Errorf("an expired cursor gave %v", err)
	}
	if err := explainChangefeed(&pgconn.PgError{Code: "42501"}); !strings.Contains(fault.From(err).Detail, "CHANGEFEED") {
		t.Errorf("a missing privilege gave %v", err)
	}
	if statement := changefeedStatement(hlc{12, 3}); !strings.HasSuffix(statement, `cursor = '12.0000000003'`) {
		t.Errorf("the statement is %s", statement)
	}
}
