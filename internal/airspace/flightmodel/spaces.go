package flightmodel

import (
	"slices"
)

// space is somewhere off the line that the vehicle may be: within marginM of the convex hull of some
// places, between two heights and two times.
type space struct {
	places           []Place
	marginM          float64
	heights, seconds span
}

// cover books a space. One that is booked already, as on an earlier lap, is kept for longer.
func (f *flyer) cover(places []Place, marginM float64, heights, seconds span) {
	added := space{slices.Compact(slices.Clone(places)), max(marginM, ToleranceM), heights, seconds}
	for i, s := range f.spaces {
		if s.marginM == added.marginM && s.heights == heights && slices.Equal(s.places, added.places) {
			f.spaces[i].seconds = s.seconds.joined(seconds)
			return
		}
	}
	f.spaces = append(f.spaces, added)
}

// since is the time from the earliest that the vehicle was at a point to the latest that it is here.
func (f *flyer) since(start point) span {
	return span{start.window.least, f.here().window.most}
}

// whereabouts lists the places among which the vehicle is.
func (f *flyer) whereabouts() []Place {
	return append(slices.Clone(f.scatter), f.here().Place)
}

// scatterM is how far from the line's end the vehicle may be.
func (f *flyer) scatterM() (farthest float64) {
	for _, place := range f.scatter {
		farthest = max(farthest, f.here().DistanceM(place))
	}
	return farthest
}

// isScattered reports whether the vehicle may be off the line, across it or in height.
func (f *flyer) isScattered() bool {
	return len(f.scatter) > 0 || f.heights.width() > ToleranceM
}

// alternatively books another way that the vehicle may take from here, as a space around each leg.
func (f *flyer) alternatively(fly func(other *flyer) error) error {
	other := *f
	other.line, other.corners, other.isAlternative = []point{*f.here()}, nil, true
	if err := fly(&other); err != nil {
		return err
	}
	line := other.widenedLine()
	for i, to := range line[1:] {
		from := line[i]
		heights := exactly(from.altM).including(to.altM)
		f.cover([]Place{from.Place, to.Place}, to.horizontalM, span{heights.least - to.verticalM, heights.most + to.verticalM},
			span{from.window.least, to.window.most})
	}
	return nil
}

// mark is a moment in the making of a flight.
type mark struct {
	points int
	start  point
}

func (f *flyer) mark() mark {
	return mark{len(f.line), *f.here()}
}

// spaceSince gives one space that holds all that has been booked since a mark.
func (f *flyer) spaceSince(m mark) space {
	all := space{places: []Place{m.start.Place}, heights: exactly(m.start.altM), seconds: f.since(m.start)}
	for _, p := range f.line[m.points:] {
		all.places, all.marginM = append(all.places, p.Place), max(all.marginM, p.horizontalM)
		all.heights = all.heights.joined(span{p.altM - p.verticalM, p.altM + p.verticalM})
	}
	for _, c := range f.corners {
		if c.point >= m.points-1 {
			all.marginM = max(all.marginM, c.horizontalM)
		}
	}
	for _, s := range f.spaces {
		if s.seconds.most > m.start.window.most {
			all.places, all.heights = append(all.places, hull(s.places, s.marginM)...), all.heights.joined(s.heights)
		}
	}
	return all
}
