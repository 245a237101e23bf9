package router

// This file limits the memory that all the request bodies in progress take together.
// A large request reserves part of a fixed budget, and waits while the budget is spent.

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	// A reservation of more than smallBudgetBytes is large. Large reservations may take only
	// largeBudgetBytes between them, so that an import cannot block the smaller requests.
	largeBudgetBytes, smallBudgetBytes = 64 << 20, 16 << 20
	totalBudgetBytes                   = largeBudgetBytes + smallBudgetBytes
	// Bodies of up to unmeteredBytes reserve nothing, so ordinary requests never wait.
	unmeteredBytes = 64 << 10
	// decodedGrowth is about how many times more memory JSON takes decoded than on the wire.
	decodedGrowth = 16
)

// The budget belongs to the process, as its memory does.
var (
	totalBudget = semaphore.NewWeighted(totalBudgetBytes)
	// A semaphore serves in order, so large reservations queue here first, where they delay only each other.
	largeBudget = semaphore.NewWeighted(largeBudgetBytes)
	// Small Expanding bodies run one at a time, since a mission that loops can outgrow its reservation.
	smallExpandingBudget = semaphore.NewWeighted(smallBudgetBytes)
)

// BodyCost says how a route's memory use grows with its body.
type BodyCost int

// The costs.
const (
	// Decoded bodies are JSON, held whole.
	Decoded BodyCost = iota
	// Streamed bodies are decoded a line at a time.
	Streamed
	// Expanding bodies may take much memory however small they are, as a zip file does.
	Expanding
	// Unmetered bodies reserve nothing. This is for a request made in process by another one,
	// which has reserved memory already and would deadlock if it waited for more.
	Unmetered
)

// zipSignature starts a zip file.
const zipSignature = "PK\x03\x04"

// reservationBytes is how much of the budget a body needs, given its size and its first bytes, if they are known.
func (r Route) reservationBytes(bodyBytes int64, start []byte) int64 {
	switch {
	case r.BodyCost == Unmetered, bodyBytes > r.maxBodyBytes():
		return 0
	case r.BodyCost == Expanding && (bodyBytes > defaultMaxBodyBytes || bytes.HasPrefix(start, []byte(zipSignature))):
		return largeBudgetBytes
	case r.BodyCost == Expanding:
		return smallBudgetBytes
	case bodyBytes <= unmeteredBytes:
		return 0
	case r.BodyCost == Streamed:
		return min(bodyBytes, largeBudgetBytes)
	default:
		return min(bodyBytes*decodedGrowth, largeBudgetBytes)
	}
}

// reserveMemory waits until the budget can cover the request's body. The caller must call release.
func (c *Call) reserveMemory(ctx context.Context, route Route) (release func(), err error) {
	paced, _ := c.Request.Body.(*pacedBody)
	size, err := c.measure(route)
	if size == 0 {
		return func() {}, err
	}
	budgets := []*semaphore.Weighted{totalBudget}
	switch {
	case size > smallBudgetBytes:
		budgets = []*semaphore.Weighted{largeBudget, totalBudget}
	case route.BodyCost == Expanding:
		budgets = []*semaphore.Weighted{smallExpandingBudget, totalBudget}
	}
	giveBack := func(acquired []*semaphore.Weighted) {
		for _, budget := range acquired {
			budget.Release(size)
		}
	}
	for i, budget := range budgets {
		if err := budget.Acquire(ctx, size); err != nil {
			giveBack(budgets[:i])
			return nil, fault.New(fault.Unavailable, "busy", "too many large requests are in progress; try again shortly")
		}
	}
	if paced != nil && !paced.ended {
		paced.renew() // time spent waiting for the budget does not count against the client
	}
	return func() { giveBack(budgets) }, nil
}

// measure returns the reservation that the request needs. It reads the start of the body first, to
// learn whether one of unknown length is small, and so that a client that sends nothing reserves nothing.
func (c *Call) measure(route Route) (int64, error) {
	size := c.Request.ContentLength
	if size < 0 {
		size = route.maxBodyBytes()
	}
	if route.reservationBytes(size, nil) == 0 {
		return 0, nil
	}
	buffered := bufio.NewReaderSize(c.Request.Body, unmeteredBytes+1)
	start, err := buffered.Peek(unmeteredBytes + 1)
	switch {
	case errors.Is(err, io.EOF):
		size = int64(len(start))
	case err != nil:
		return 0, unreadable(err)
	}
	c.Request.Body = io.NopCloser(buffered)
	return route.reservationBytes(size, start), nil
}
