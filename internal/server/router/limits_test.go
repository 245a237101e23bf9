package router

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

// spaces is a body that counts what is read of it.
type spaces struct{ size, read int64 }

func (s *spaces) Read(buffer []byte) (int, error) {
	if s.read == s.size {
		return 0, io.EOF
	}
	n := copy(buffer, strings.Repeat(" ", int(min(int64(len(buffer)), s.size-s.read))))
	s.read += int64(n)
	return n, nil
}

// upload serves a body of a declared length, which is -1 if it is unknown.
func upload(route Route, w http.ResponseWriter, body io.Reader, declared int64) {
	route.Open = true
	request := httptest.NewRequest(http.MethodPost, "/", body)
	request.ContentLength = declared
	(&Router{Log: slog.New(slog.DiscardHandler)}).serve(route, w, request)
}

var readsBody = Reply(func(_ context.Context, c *Call) (int, error) {
	body, err := c.Body()
	return len(body), err
})

func TestNoMoreOfABodyIsReadThanItsLimit(t *testing.T) {
	for size, want := range map[int64]int{defaultMaxBodyBytes: 200, defaultMaxBodyBytes + 1: 413, 1 << 40: 413} {
		for _, declared := range []int64{size, -1} {
			body, reply := &spaces{size: size}, httptest.NewRecorder()
			upload(Route{Handler: readsBody}, reply, body, declared)
			if reply.Code != want || body.read > defaultMaxBodyBytes+1 {
				t.Errorf("%d bytes, declared as %d: got %d after reading %d", size, declared, reply.Code, body.read)
			}
		}
	}
}

func TestOnlyLargeRequestsWaitForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status := func(cost BodyCost, size, declared int64) int {
			reply := httptest.NewRecorder()
			upload(Route{Handler: readsBody, BodyCost: cost, MaxBodyBytes: 2 * defaultMaxBodyBytes}, reply, &spaces{size: size}, declared)
			return reply.Code
		}
		const small, large = unmeteredBytes, unmeteredBytes + 1
		if status(Expanding, large, -1) != http.StatusOK || !totalBudget.TryAcquire(totalBudgetBytes) {
			t.Fatal("a request should reserve memory and give it back")
		}
		for _, test := range []struct {
			cost           BodyCost
			size, declared int64
			want           int
		}{
			{Decoded, small, small, 200}, {Decoded, small, -1, 200}, {Unmetered, large, large, 200}, {Decoded, 1 << 30, 1 << 30, 413},
			{Decoded, large, large, 503}, {Decoded, large, -1, 503}, {Streamed, large, large, 503}, {Expanding, 1, 1, 503},
		} {
			if got := status(test.cost, test.size, test.declared); got != test.want {
				t.Errorf("with the budget spent, %+v got %d", test, got)
			}
		}
		totalBudget.Release(totalBudgetBytes)
		if status(Expanding, 1, 1) != http.StatusOK || status(Expanding, large, -1) != http.StatusOK {
			t.Error("a request that gave up should leave no queue blocked")
		}
	})
}

// deadlines counts how often a read deadline is set.
type deadlines struct {
	http.ResponseWriter
	set int
}

func (d *deadlines) SetReadDeadline(time.Time) error {
	d.set++
	return nil
}

func TestATrickleDoesNotPutOffTheDeadline(t *testing.T) {
	deadlinesFor := func(longRunning bool, body io.Reader) int {
		connection := &deadlines{ResponseWriter: httptest.NewRecorder()}
		upload(Route{Handler: readsBody, LongRunning: longRunning, MaxBodyBytes: 4 * uploadStepBytes, BodyCost: Unmetered}, connection, body, -1)
		return connection.set
	}
	if got := deadlinesFor(false, &spaces{size: 3 * uploadStepBytes}); got != 1 {
		t.Errorf("an ordinary request got %d deadlines", got)
	}
	oneByte := deadlinesFor(true, &spaces{size: 1})
	trickle := deadlinesFor(true, iotest.OneByteReader(&spaces{size: 1000}))
	steady := deadlinesFor(true, &spaces{size: 3 * uploadStepBytes})
	if trickle != oneByte || steady <= trickle {
		t.Errorf("one byte got %d deadlines, a trickle %d and a steady upload %d", oneByte, trickle, steady)
	}
}

func TestLargeImportsHoldUpOnlyOtherLargeRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finish := make(chan struct{})
		defer close(finish)
		slowImport := Route{BodyCost: Streamed, LongRunning: true, MaxBodyBytes: largeBudgetBytes}
		slowImport.Handler = Reply(func(context.Context, *Call) (struct{}, error) { return <-finish, nil })
		// One runs, and one waits for it.
		for range 2 {
			go upload(slowImport, httptest.NewRecorder(), &spaces{size: largeBudgetBytes}, largeBudgetBytes)
		}
		synctest.Wait()

		for _, test := range []struct {
			name string
			cost BodyCost
			body string
			want int
		}{
			{"a long plan", Decoded, strings.Repeat(" ", 500_000), 200},
			{"a batch of chunks", Streamed, strings.Repeat(" ", 2<<20), 200},
			{"a mission file", Expanding, "QGC WPL 110", 200},
			{"a large file", Expanding, strings.Repeat(" ", 2<<20), 503},
			{"a zip file", Expanding, "PK\x03\x04", 503},
		} {
			reply := httptest.NewRecorder()
			route := Route{Handler: readsBody, BodyCost: test.cost, MaxBodyBytes: largeBudgetBytes}
			if upload(route, reply, strings.NewReader(test.body), int64(len(test.body))); reply.Code != test.want {
				t.Errorf("%s got %d, want %d", test.name, reply.Code, test.want)
			}
		}
	})
}
