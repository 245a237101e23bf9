package terrain

import "github.com/fleetline/fleetline/internal/airspace/geometry"

const (
	// alongStepMM is how far Along may look beyond the width that it is asked for.
	alongStepMM = 20_000
	// searchStepMM is how far outside an area Search may look.
	searchStepMM = 2000
)

// Along gives the ground within a distance of the straight way between two points.
func (m *Map) Along(from, to geometry.Ground, distanceMM int64) Range {
	if m == nil {
		return Unknown
	}
	if from.DistanceMM(to) <= float64(max(alongStepMM, distanceMM/4)) {
		return m.In(BoxAround(from, to, distanceMM))
	}
	middle := from.Moved(from.To(to).Mul(0.5))
	return m.Along(from, middle, distanceMM).Union(m.Along(middle, to, distanceMM))
}

// Search finds a place in an area whose ground is wanted, and gives that ground. It asks about large
// parts of the area first, so wanted must be true of a range whenever it is true of a part of that range.
func (m *Map) Search(area geometry.Area, wanted func(Range) bool) (place geometry.Ground, ground Range, found bool) {
	var search func(Box) bool
	search = func(box Box) bool {
		circle := box.circle()
		// A large box is split before its ground is read, since most of it may lie outside the area.
		if isSmall := box.North-box.South <= 1.0/blocksPerDeg; isSmall {
			if ground = m.In(box); !wanted(ground) || !circle.Intersects(area) {
				return false
			}
			if place = circle.Centre; circle.RadiusMM <= searchStepMM {
				return true
			}
		} else if !circle.Intersects(area) {
			return false
		}
		for _, quarter := range box.quarters() {
			if search(quarter) {
				return true
			}
		}
		return false
	}
	if m == nil {
		return area.Centre, Unknown, wanted(Unknown)
	}
	found = search(BoxAround(area.Centre, area.Centre, area.RadiusMM))
	return place, ground, found
}
