package rank

import (
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/model"
)

// nearest estimates how close the request is to its nearest chunks, about count of them.
// It compares the sketch of every chunk that the request admits, so no filter can starve it.
func (c *Corpus) nearest(request Request, count int) []scored {
	const excluded = model.Dimensions + 1
	estimator := vector.NewEstimator(request.Vector)
	source, anySource := segment.KeyOf(request.Source), request.Source == ""

	distances := make([]uint16, len(c.chunks))
	for t, table := range c.tables {
		distances := distances[c.starts[t]:][:len(table.Sketches)]
		estimator.Distances(table.Sketches, distances)
		sameModel := table.Info.Model == request.Model
		// Most tables need no look at their entries, which halves the memory that a scan reads.
		if !sameModel || !anySource || table.Info.Live < table.Info.Entries {
			for i, entry := range table.Entries {
				if !sameModel || !entry.IsLive() || !anySource && entry.Source != source {
					distances[i] = excluded
				}
			}
		}
	}
	var histogram [excluded + 1]int32
	for _, distance := range distances {
		histogram[distance]++
	}

	radius, within := 0, histogram[0]
	for ; int(within) < count && radius < model.Dimensions; within += histogram[radius] {
		radius++
	}
	near := make([]scored, 0, within)
	for t, table := range c.tables {
		for i, distance := range distances[c.starts[t]:][:len(table.Sketches)] {
			if int(distance) <= radius {
				near = append(near, scoredAt(c.starts[t]+int32(i), float32(max(0, estimator.Closeness(&table.Sketches[i])))))
			}
		}
	}
	return near
}
