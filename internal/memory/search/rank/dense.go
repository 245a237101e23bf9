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
	source := segment.KeyOf(request.Source)

	distances := make([]uint16, 0, len(c.chunks))
	var histogram [model.Dimensions + 1]int
	for _, table := range c.tables {
		sameModel := table.Info.Model == request.Model
		for i := range table.Entries {
			entry, distance := &table.Entries[i], excluded
			if sameModel && entry.IsLive() && (request.Source == "" || entry.Source == source) {
				distance = probe.Distance(&entry.Sketch)
				histogram[distance]++
			}
			distances = append(distances, uint16(distance))
		}
	}

	radius := 0
	for within := histogram[0]; within < count && radius < model.Dimensions; within += histogram[radius] {
		radius++
	}
	near := make([]scored[int32], 0, count)
	for position, distance := range distances {
		if int(distance) <= radius {
			entry, _ := c.at(int32(position))
			near = append(near, scored[int32]{int32(position), probe.Closeness(&entry.Sketch)})
		}
	}
	return near
}
