package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"
)

// The cursors that stand for the two ends of the event log.
const (
	Beginning = "0"
	Latest    = "latest"
)

const (
	maxMessageBytes = 16 << 20
	// silenceTimeout is when a stream counts as cut. The server sends something every 20 s.
	silenceTimeout = time.Minute
)

// Watch yields each event after the cursor since, oldest first, and then each new one as it happens.
//
// Once it has connected, it reconnects after every cut for as long as it takes, and goes on from where
// it was, so no event is lost or repeated. To go on in a later run, keep the last [Event.Cursor].
// It ends with an error when ctx ends, or when the server refuses it, as for a revoked API key.
func (c Client) Watch(ctx context.Context, since string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for page, err := range c.WatchPages(ctx, since) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

var errStopped = errors.New("the caller has stopped iterating")

// WatchPages is [Client.Watch] a message at a time. The first page comes as soon as the
// stream is open, even if it is empty, and an empty one comes every 20 s while nothing happens.
func (c Client) WatchPages(ctx context.Context, since string) iter.Seq2[EventPage, error] {
	return func(yield func(EventPage, error) bool) {
		cursor, opened, failures, pauses := since, false, 0, c.newPauses()
		var last error
		_, _ = backoff.Retry(ctx, func() (struct{}, error) {
			last = c.Follow(ctx, cursor, func(page EventPage) error {
				cursor, opened = page.Cursor, true
				pauses.Reset()
				if !yield(page, nil) {
					return errStopped
				}
				return nil
			})
			problem := ProblemOf(last)
			pauses.atLeast = min(problem.RetryAfter, maxRetryAfter)
			failures++
			refused := isRefusal(problem.Status) && problem.Status != http.StatusTooManyRequests
			cannotOpen := !opened && (wasNotSent(last) || failures >= cmp.Or(c.MaxAttempts, DefaultMaxAttempts))
			if refused || cannotOpen || errors.Is(last, errStopped) {
				return struct{}{}, backoff.Permanent(last)
			}
			return struct{}{}, last
		}, backoff.WithBackOff(pauses), backoff.WithNotify(c.OnRetry), backoff.WithMaxElapsedTime(0))
		if !errors.Is(last, errStopped) {
			yield(EventPage{}, cmp.Or(context.Cause(ctx), last))
		}
	}
}

// Follow passes each page of events after since to receive, until ctx ends, receive fails or the
// WebSocket closes. It does not reconnect; [Client.Watch] does.
func (c Client) Follow(ctx context.Context, since string, receive func(EventPage) error) error {
	socket, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer socket.CloseNow()
	socket.SetReadLimit(maxMessageBytes)
	if err := socket.Write(ctx, websocket.MessageText, Value(map[string]string{"since": since})); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	for {
		page, err := readPage(ctx, socket)
		if err == nil {
			err = receive(page)
		}
		if err != nil {
			return err
		}
	}
}

func (c Client) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceTimeout)
	defer cancel()
	// On AWS the stream has an address of its own.
	c.MaxAttempts, c.captured = 1, nil
	health, err := c.GetHealth(ctx)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if err := c.authorize(header); err != nil {
		return nil, err
	}
	socket, response, err := websocket.Dial(ctx, cmp.Or(health.Feed.StreamURL, c.URL+"/v1/events/stream"), &websocket.DialOptions{
		HTTPClient: c.httpClient(), HTTPHeader: header,
	})
	if err != nil && response != nil && response.StatusCode >= http.StatusBadRequest {
		return nil, readProblem(response)
	}
	return socket, err
}

func readPage(ctx context.Context, socket *websocket.Conn) (EventPage, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceTimeout)
	defer cancel()
	_, message, err := socket.Read(ctx)
	// API Gateway may answer the subscription with an empty message.
	for err == nil && len(message) == 0 {
		_, message, err = socket.Read(ctx)
	}
	if err != nil {
		return EventPage{}, fmt.Errorf("the event stream ended: %w", err)
	}
	// A message is a page, or else the problem that ends the stream.
	decoded, err := Decode[struct {
		EventPage
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}](message, nil)
	if err == nil && decoded.Status != 0 {
		err = &Problem{Status: decoded.Status, Code: decoded.Code, Detail: decoded.Detail, Body: message}
	}
	return decoded.EventPage, err
}
