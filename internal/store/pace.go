package store

import (
	"context"
	"time"
)

const (
	// pacedPerCore lets one transaction compute while others wait for the disk.
	pacedPerCore = 2
	// maxPacingWait keeps a few slow transactions from holding up all the rest.
	maxPacingWait = 250 * time.Millisecond
)

// pacer admits one transaction for each name, and as many in all as this machine can keep busy. More
// would only stay open longer, and so lose more races to each other. A nil pacer sets no limit.
type pacer struct {
	queues writerQueues
	places chan struct{}
}

func newPacer(places int) *pacer { return &pacer{places: make(chan struct{}, places)} }

// enter waits for its turn at each name and then for a place. It goes ahead without them after
// maxPacingWait. A transaction with no names is not paced.
func (p *pacer) enter(ctx context.Context, names []string) (leave func()) {
	if p == nil || len(names) == 0 {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, maxPacingWait)
	defer cancel()
	var turn turn
	if turn.await(ctx, &p.queues, names, true) == nil {
		select {
		case p.places <- struct{}{}:
			return func() {
				<-p.places
				turn.release()
			}
		case <-ctx.Done():
		}
	}
	return turn.release
}
