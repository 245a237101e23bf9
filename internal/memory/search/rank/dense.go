package rank

import (
	"math"

	"github.com/fleetline/fleetline/internal/memory/search/segment"
	"github.com/fleetline/fleetline/internal/memory/search/vector"
	"github.com/fleetline/fleetline/model"
)

// nearest estimates how close the request is to its nearest chunks, about count of them.
// It compares the sketch of every chunk that the request admits, so no filter can starve it.
func (c *Corpus) nearest(request Request, count int) []scored[int32] {
	const excluded = math.MaxUint16
	probe := vector.NewProbe(request.Vector)
	source, anySource := segment.KeyOf(request.Source), request.Source == ""

	distances := make([]uint16, len(c.chunks))
	var histogram [model.Dimensions + 1]int
	for t, table := range c.tables {
		sameModel := table.Info.Model == request.Model
		// Most tables need no look at their entries, which halves the memory that a scan reads.
		admitsAll := anySource && table.Info.Live == table.Info.Entries
		distances := distances[c.starts[t]:]
		for i := range table.Sketches {
			distances[i] = excluded
			if sameModel && (admitsAll || table.Entries[i].IsLive() && (anySource || table.Entries[i].Source == source)) {
				distance := probe.Distance(&table.Sketches[i])
				distances[i] = uint16(distance)
				histogram[distance]++
			}
		}
	}

	radius, within := 0, histogram[0]
	for ; within < count && radius < model.Dimensions; within += histogram[radius] {
		radius++
	}
	near := make([]scored[int32], 0, within)
	for t, table := range c.tables {
		for i, distance := range distances[c.starts[t]:][:len(table.Sketches)] {
			if int(distance) <= radius {
				near = append(near, scored[int32]{c.starts[t] + int32(i), float32(probe.Closeness(&table.Sketches[i]))})
			}
		}
	}
	return near
}
