package api

// This file bounds the memory and the time that request bodies take.

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	defaultMaxBodyBytes = 1 << 20

	// roomBytes is the memory that all large requests share. The largest share leaves some for others.
	roomBytes, largestShareBytes = 80 << 20, 64 << 20
	// smallBodyBytes and less need no share, so ordinary requests never wait.
	smallBodyBytes = 64 << 10
	// decodedGrowth is about how much more memory JSON takes while it is served than on the wire.
	decodedGrowth = 16

	// An unhurried upload has uploadPatience for each uploadStrideBytes.
	uploadPatience    = 30 * time.Second
	uploadStrideBytes = 1 << 20
)

// room is shared by every handler in the process, as its memory is.
var room = semaphore.NewWeighted(roomBytes)

// BodyCost says how a route's memory grows with its body.
type BodyCost int

// The costs.
const (
	// Decoded bodies are JSON, held whole.
	Decoded BodyCost = iota
	// Streamed bodies are decoded a line at a time.
	Streamed
	// Expansive bodies may take the largest share however small they are, as a zip file does.
	Expansive
	// prepaid bodies come from a request that has its share already, and would wait for itself.
	prepaid
)

func (r Route) maxBodyBytes() int64 { return cmp.Or(r.MaxBodyBytes, defaultMaxBodyBytes) }

// shareBytes is how much of the room a body needs.
func (r Route) shareBytes(bodyBytes int64) int64 {
	switch {
	case r.BodyCost == prepaid, bodyBytes > r.maxBodyBytes():
		return 0
	case r.BodyCost == Expansive:
		return largestShareBytes
	case bodyBytes <= smallBodyBytes:
		return 0
	case r.BodyCost == Streamed:
		return min(bodyBytes, largestShareBytes)
	default:
		return min(bodyBytes*decodedGrowth, largestShareBytes)
	}
}

// awaitRoom makes a large request wait its turn, so that memory stays flat however many arrive.
func (c *Call) awaitRoom(ctx context.Context, route Route) (leave func(), err error) {
	paced, _ := c.Request.Body.(*pacedBody)
	size := c.Request.ContentLength
	if size < 0 {
		size = route.maxBodyBytes()
	}
	if route.shareBytes(size) > 0 {
		// This tells whether a body of unknown length is small, and a client that sends nothing holds up nobody.
		buffered := bufio.NewReaderSize(c.Request.Body, smallBodyBytes+1)
		start, err := buffered.Peek(smallBodyBytes + 1)
		switch {
		case errors.Is(err, io.EOF):
			size = int64(len(start))
		case err != nil:
			return nil, unreadable(err)
		}
		c.Request.Body = io.NopCloser(buffered)
	}
	share := route.shareBytes(size)
	if share == 0 {
		return func() {}, nil
	}
	if err := room.Acquire(ctx, share); err != nil {
		return nil, fault.New(fault.Unavailable, "busy", "too many large requests are in progress; try again shortly")
	}
	if paced != nil && !paced.ended {
		paced.renew() // the wait was not the client's doing
	}
	return func() { room.Release(share) }, nil
}

// Body reads the whole request body, within the route's limit.
func (c *Call) Body() ([]byte, error) {
	if c.Request.ContentLength > c.maxBodyBytes {
		// It is read, though not kept, because many clients hear no answer until they have sent it.
		_, err := io.Copy(io.Discard, c.Request.Body)
		return nil, unreadable(err)
	}
	body, err := io.ReadAll(c.Request.Body)
	if err != nil {
		return nil, unreadable(err)
	}
	return body, nil
}

func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return err
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fault.New(fault.Malformed, "unreadable_body", "the request body came too slowly").Because(err)
	}
	return fault.New(fault.Malformed, "unreadable_body", "the request body ended early").Because(err)
}

// limitPatience cuts off a client that sends or reads too slowly, since others may be waiting for
// its share. Where deadlines are not supported, as on Lambda, there is no such client.
func limitPatience(route Route, w http.ResponseWriter, r *http.Request) {
	connection := http.NewResponseController(w)
	if r.ContentLength != 0 {
		_ = connection.SetReadDeadline(time.Now().Add(requestDeadline))
	}
	if route.Unhurried {
		r.Body = &pacedBody{ReadCloser: r.Body, connection: connection}
	} else {
		_ = connection.SetWriteDeadline(time.Now().Add(2 * requestDeadline))
	}
}

// pacedBody moves the read deadline on for as long as an upload keeps up its pace.
type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	// dueBytes must arrive before the deadline moves again.
	dueBytes int
	ended    bool
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	// After the body's end, a deadline would cancel the request's work.
	if b.dueBytes <= 0 && !b.ended {
		b.renew()
	}
	n, err := b.ReadCloser.Read(buffer)
	b.dueBytes, b.ended = b.dueBytes-n, err != nil
	return n, err
}

func (b *pacedBody) renew() {
	b.dueBytes = uploadStrideBytes
	_ = b.connection.SetReadDeadline(time.Now().Add(uploadPatience))
}
