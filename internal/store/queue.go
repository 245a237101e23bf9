package store

import (
	"context"
	"slices"
	"sync"
)

// queues holds a line of writers for each name that is being fought over.
type queues struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	name    string
	front   chan struct{} // full while a writer has its turn
	writers int
}

// join enters the lines of names, in sorted order. Unless the writer has lost a
// race already, it enters none while nobody else is queuing.
func (q *queues) join(names []string, lostRace bool) []*line {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !lostRace && !slices.ContainsFunc(names, func(name string) bool { return q.lines[name] != nil }) {
		return nil
	}
	if q.lines == nil {
		q.lines = map[string]*line{}
	}
	var joined []*line
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if q.lines[name] == nil {
			q.lines[name] = &line{name: name, front: make(chan struct{}, 1)}
		}
		q.lines[name].writers++
		joined = append(joined, q.lines[name])
	}
	return joined
}

func (q *queues) leave(lines []*line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, line := range lines {
		if line.writers--; line.writers == 0 {
			delete(q.lines, line.name)
		}
	}
}

// turn is one transaction's place in the queues, kept across its attempts.
type turn struct {
	queues *queues
	lines  []*line
	held   int
}

// await returns once the writer is at the front of all its lines. Taking them
// in one fixed order rules out deadlock.
func (t *turn) await(ctx context.Context, q *queues, names []string, lostRace bool) error {
	if t.lines == nil && len(names) > 0 {
		t.queues, t.lines = q, q.join(names, lostRace)
	}
	for ; t.held < len(t.lines); t.held++ {
		select {
		case t.lines[t.held].front <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (t *turn) release() {
	for _, line := range t.lines[:t.held] {
		<-line.front
	}
	if t.lines != nil {
		t.queues.leave(t.lines)
	}
}
