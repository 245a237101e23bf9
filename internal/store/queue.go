package store

import (
	"context"
	"slices"
	"sync"
)

// writerQueues holds a queue of writers for each name that is under contention.
type writerQueues struct {
	mu     sync.Mutex
	byName map[string]*queue
}

type queue struct {
	name    string
	front   chan struct{} // full while a writer has its turn
	writers int
}

// join enters the queues of names, in sorted order. Unless the writer has lost a
// race already, it enters none while nobody else is queuing.
func (q *writerQueues) join(names []string, lostRace bool) []*queue {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !lostRace && !slices.ContainsFunc(names, func(name string) bool { return q.byName[name] != nil }) {
		return nil
	}
	if q.byName == nil {
		q.byName = map[string]*queue{}
	}
	var joined []*queue
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if q.byName[name] == nil {
			q.byName[name] = &queue{name: name, front: make(chan struct{}, 1)}
		}
		q.byName[name].writers++
		joined = append(joined, q.byName[name])
	}
	return joined
}

func (q *writerQueues) leave(queues []*queue) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, queue := range queues {
		if queue.writers--; queue.writers == 0 {
			delete(q.byName, queue.name)
		}
	}
}

// turn is one transaction's place in the queues, kept across its attempts.
type turn struct {
	all    *writerQueues
	queues []*queue
	held   int
}

// await returns once the writer is at the front of all its queues. Taking them
// in one fixed order rules out deadlock.
func (t *turn) await(ctx context.Context, q *writerQueues, names []string, lostRace bool) error {
	if t.queues == nil && len(names) > 0 {
		t.all, t.queues = q, q.join(names, lostRace)
	}
	for ; t.held < len(t.queues); t.held++ {
		select {
		case t.queues[t.held].front <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (t *turn) release() {
	for _, queue := range t.queues[:t.held] {
		<-queue.front
	}
	if t.queues != nil {
		t.all.leave(t.queues)
	}
}
