package rank

import "math"

// scored is a position with its score, packed so that the better of two is the greater number.
// Of equal scores, the newer chunk is the better.
type scored uint64

// scoredAt packs a score, which must not be negative.
func scoredAt(position int32, score float32) scored {
	return scored(math.Float32bits(score))<<32 | scored(position)
}

// leastScored is the least of those whose score is above zero.
const leastScored scored = 1 << 32

func (s scored) position() int32 { return int32(s) }

func (s scored) score() float32 { return math.Float32frombits(uint32(s >> 32)) }

// queue is a heap that yields the best first. A lane scores thousands of chunks and names a few,
// so sorting them all would cost more than the rest of a search, and so would container/heap's calls.
type queue []scored

func newQueue(pool []scored) queue {
	for parent := len(pool)/2 - 1; parent >= 0; parent-- {
		queue(pool).sink(parent)
	}
	return pool
}

func (q *queue) pop() scored {
	heap := *q
	best, last := heap[0], len(heap)-1
	heap[0], *q = heap[last], heap[:last]
	if last > 0 {
		q.sink(0)
	}
	return best
}

func (q queue) sink(at int) {
	item := q[at]
	for child := 2*at + 1; child < len(q); at, child = child, 2*child+1 {
		if child+1 < len(q) && q[child+1] > q[child] {
			child++
		}
		if item >= q[child] {
			break
		}
		q[at] = q[child]
	}
	q[at] = item
}
