package api

// This file bounds the memory that request bodies take together.

import (
	"bufio"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	// Shares over spareBytes may take largestShareBytes between them, which leaves the spare for the rest.
	largestShareBytes, spareBytes = 64 << 20, 16 << 20
	roomBytes                     = largestShareBytes + spareBytes
	// smallBodyBytes and less need no share, so ordinary requests never wait.
	smallBodyBytes = 64 << 10
	// decodedGrowth is about how much more memory JSON takes while it is served than on the wire.
	decodedGrowth = 16
)

// These are shared by every handler in the process, as its memory is.
var (
	room = semaphore.NewWeighted(roomBytes)
	// A semaphore serves in order, so large shares queue here first, where they hold up only each other.
	largeShares = semaphore.NewWeighted(largestShareBytes)
	// Small expansive bodies go one at a time, since a mission that loops can outgrow its share.
	smallExpansive = semaphore.NewWeighted(spareBytes)
)

// BodyCost says how a route's memory grows with its body.
type BodyCost int

// The costs.
const (
	// Decoded bodies are JSON, held whole.
	Decoded BodyCost = iota
	// Streamed bodies are decoded a line at a time.
	Streamed
	// Expansive bodies may take much memory however small they are, and a zip file the most.
	Expansive
	// prepaid bodies come from a request that has its share already, and would wait for itself.
	prepaid
)

// shareBytes is how much of the room a body needs, given as much of its start as is known.
func (r Route) shareBytes(bodyBytes int64, start []byte) int64 {
	switch {
	case r.BodyCost == prepaid, bodyBytes > r.maxBodyBytes():
		return 0
	case r.BodyCost == Expansive && (bodyBytes > defaultMaxBodyBytes || geofile.IsZip(start)):
		return largestShareBytes
	case r.BodyCost == Expansive:
		return spareBytes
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
	share, err := c.share(route)
	if share == 0 {
		return func() {}, err
	}
	queues := []*semaphore.Weighted{room}
	switch {
	case share > spareBytes:
		queues = []*semaphore.Weighted{largeShares, room}
	case route.BodyCost == Expansive:
		queues = []*semaphore.Weighted{smallExpansive, room}
	}
	release := func(passed []*semaphore.Weighted) {
		for _, queue := range passed {
			queue.Release(share)
		}
	}
	for i, queue := range queues {
		if err := queue.Acquire(ctx, share); err != nil {
			release(queues[:i])
			return nil, fault.New(fault.Unavailable, "busy", "too many large requests are in progress; try again shortly")
		}
	}
	if paced != nil && !paced.ended {
		paced.renew() // the wait was not the client's doing
	}
	return func() { release(queues) }, nil
}

// share looks at the start of a body that may need a share. That tells whether one of
// unknown length is small, and a client that sends nothing holds up nobody.
func (c *Call) share(route Route) (int64, error) {
	size := c.Request.ContentLength
	if size < 0 {
		size = route.maxBodyBytes()
	}
	if route.shareBytes(size, nil) == 0 {
		return 0, nil
	}
	buffered := bufio.NewReaderSize(c.Request.Body, smallBodyBytes+1)
	start, err := buffered.Peek(smallBodyBytes + 1)
	switch {
	case errors.Is(err, io.EOF):
		size = int64(len(start))
	case err != nil:
		return 0, unreadable(err)
	}
	c.Request.Body = io.NopCloser(buffered)
	return route.shareBytes(size, start), nil
}
