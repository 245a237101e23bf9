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

// pacer has room for as many transactions as this machine can keep busy. More would only
// stay open longer, and so lose more races to each other. A nil pacer holds nobody back.
type pacer chan struct{}

// enter waits for room, though not for long.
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
