package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
)

// StreamPath is where a server that holds its own sockets streams events.
const StreamPath = "/v1/events/stream"

// StreamProtocol is the WebSocket subprotocol. A browser, which cannot set
// headers, offers "bearer.KEY" beside it, so that no key is ever in a URL.
const StreamProtocol = "fleetline"

const (
	// clientPatience is how long a client may take to subscribe, or to accept one message.
	clientPatience = 10 * time.Second
	// reauthorizeInterval is how often a stream checks that its key still holds.
	reauthorizeInterval = 2 * time.Second
	// A stream that fails closes with this plus the HTTP status of its problem.
	closeCodeBase = 4000
	maxFollowers  = 1000
)

// followers counts the streams that the process holds.
var followers = semaphore.NewWeighted(maxFollowers)

// Subscription is a stream's first message.
type Subscription struct {
	Since string `json:"since"`
}

func streamEvents(ctx context.Context, c *Call) error {
	if !strings.EqualFold(c.Request.Header.Get("Upgrade"), "websocket") {
		return fault.New(fault.Malformed, "websocket_required", "this route is a WebSocket; GET /v1/events serves the same events by pages")
	}
	if !followers.TryAcquire(1) {
		return fault.New(fault.Unavailable, "busy", "this server has its limit of %d followers; try again shortly, or poll GET /v1/events", maxFollowers)
	}
	defer followers.Release(1)
	// The key is sent on purpose and never as a cookie, so a foreign page gains nothing by connecting.
	socket, err := websocket.Accept(c.Writer, c.Request, &websocket.AcceptOptions{Subprotocols: []string{StreamProtocol}, InsecureSkipVerify: true})
	if err != nil {
		return nil // Accept has told the client what was wrong with its handshake
	}
	defer socket.CloseNow()

	err = follow(ctx, c, socket)
	if ctx.Err() != nil {
		_ = socket.Close(websocket.StatusGoingAway, "the server is stopping")
		return nil
	}
	failure, explained := errors.AsType[*fault.Error](err)
	if !explained {
		return nil // the client has left, or was too slow
	}
	status := statusOf[failure.Kind]
	// The client may be gone by now, and then there is nobody to tell.
	_ = sendJSON(ctx, socket, Problem{http.StatusText(status), status, failure.Code, failure.Detail})
	_ = socket.Close(websocket.StatusCode(closeCodeBase+status), failure.Code)
	return err
}

func follow(ctx context.Context, c *Call, socket *websocket.Conn) error {
	since, err := subscribedFrom(ctx, c, socket)
	if err != nil {
		return err
	}
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(awaitDeparture(socket)) }()
	go func() { stop(awaitRevocation(following, c)) }()
	err = c.Ledger.Follow(following, c.Caller, since, func(page ledger.Page) error { return sendJSON(ctx, socket, page) })
	return cmp.Or(context.Cause(following), err)
}

func subscribedFrom(ctx context.Context, c *Call, socket *websocket.Conn) (string, error) {
	if c.Request.URL.Query().Has("since") {
		return c.Query("since"), nil
	}
	silence := time.AfterFunc(clientPatience, func() {
		_ = socket.Close(closeCodeBase+http.StatusBadRequest, `send {"since": CURSOR} first, or connect with ?since=`)
	})
	defer silence.Stop()
	_, message, err := socket.Read(ctx)
	if err != nil {
		return "", err
	}
	var subscription Subscription
	err = wire.Decode(message, &subscription)
	return subscription.Since, err
}

// awaitDeparture keeps reading, which answers pings, until the socket closes.
func awaitDeparture(socket *websocket.Conn) error {
	for {
		if _, _, err := socket.Read(context.Background()); err != nil {
			return err
		}
	}
}

func awaitRevocation(ctx context.Context, c *Call) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(reauthorizeInterval):
		}
		if _, err := c.authorize(ctx, Route{Role: scope.Read}, c.Request); err != nil {
			return err
		}
	}
}

// sendJSON drops a client that does not take the message in time.
func sendJSON(ctx context.Context, socket *websocket.Conn, message any) error {
	encoded, err := wire.Marshal(message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, clientPatience)
	defer cancel()
	return socket.Write(ctx, websocket.MessageText, encoded)
}
