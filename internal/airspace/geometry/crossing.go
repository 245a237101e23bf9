package geometry

import (
	"slices"
	"sort"

	"github.com/golang/geo/s2"
)

// sweptEdge leaves the ring's vertex from. The sweep meets its end first, and then last.
type sweptEdge struct{ from, first, last int32 }

// crossingEdges finds two edges that cross, in a closed ring that repeats no other vertex.
//
// It is Shamos and Hoey's sweep: a great circle turns across the ring, and two edges are compared
// only when they become neighbours along it. That takes n log n steps whatever the ring's shape.
// S2's predicate is exact and never finds three points in line, so there are no special cases.
func crossingEdges(ring []s2.Point, centre s2.Point) (one, other int, found bool) {
	count := int32(len(ring) - 1)
	turnsLeft := func(a, b s2.Point, vertex int32) bool {
		return s2.RobustSign(a, b, ring[vertex]) == s2.CounterClockwise
	}
	pivot := s2.Ortho(centre)
	order := make([]int32, count)
	for i := range count {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int32) int { return -int(s2.RobustSign(pivot, ring[a], ring[b])) })

	// cut holds the edges that the circle cuts, from right to left as it moves.
	var cut []sweptEdge
	passed := make([]bool, count)
	for _, vertex := range order {
		passed[vertex] = true
		previous, next := (vertex+count-1)%count, (vertex+1)%count
		starting := slices.DeleteFunc([]sweptEdge{{previous, vertex, previous}, {vertex, vertex, next}},
			func(e sweptEdge) bool { return passed[e.last] })
		if len(starting) == 2 && !turnsLeft(ring[vertex], ring[previous], next) {
			slices.Reverse(starting)
		}
		at := sort.Search(len(cut), func(i int) bool { return !turnsLeft(ring[cut[i].first], ring[cut[i].last], vertex) })
		ending := 2 - len(starting)
		cut = slices.Replace(cut, at, at+ending, starting...)

		for _, i := range []int{at, at + len(starting)} {
			if i == 0 || i == len(cut) {
				continue
			}
			if a, b := cut[i-1], cut[i]; s2.CrossingSign(ring[a.first], ring[a.last], ring[b.first], ring[b.last]) == s2.Cross {
				return int(a.from), int(b.from), true
			}
		}
	}
	return 0, 0, false
}
