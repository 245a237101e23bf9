package store

import (
	"context"
	"time"
)

const (
	// pacedPerCore lets one transaction compute while others wait for the disk.
	pacedPerCore = 3
	// maxPacingWait keeps a few slow transactions from holding up all the rest.
	maxPacingWait = 250 * time.Millisecond
)

// pacer is a semaphore that admits as many transactions as this machine can keep busy. More would
// only stay open longer, and so lose more races to each other. A nil pacer sets no limit.
type pacer chan struct{}

// enter waits for a place, and goes ahead without one after maxPacingWait.
func (p pacer) enter(ctx context.Context) (leave func()) {
	if p != nil {
		select {
		case p <- struct{}{}:
			return func() { <-p }
		case <-time.After(maxPacingWait):
		case <-ctx.Done():
		}
	}
	return func() {}
}
