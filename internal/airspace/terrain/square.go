package terrain

import (
	"fmt"
	"math"
)

// Square is a square degree, the unit in which elevation data is published, by its south-west corner.
type Square struct {
	SouthDeg, WestDeg int
}

// Corner spells the square's corner as file names do, such as N47 and E008.
func (s Square) Corner() (lat, lon string) {
	lat, lon = fmt.Sprintf("N%02d", s.SouthDeg), fmt.Sprintf("E%03d", s.WestDeg)
	if s.SouthDeg < 0 {
		lat = fmt.Sprintf("S%02d", -s.SouthDeg)
	}
	if s.WestDeg < 0 {
		lon = fmt.Sprintf("W%03d", -s.WestDeg)
	}
	return lat, lon
}

// Name is such as N47E008.
func (s Square) Name() string {
	lat, lon := s.Corner()
	return lat + lon
}

// Box is the ground that the square covers.
func (s Square) Box() Box {
	return Box{South: float64(s.SouthDeg), West: float64(s.WestDeg), North: float64(s.SouthDeg + 1), East: float64(s.WestDeg + 1)}
}

// Squares yields each square degree that the box reaches into.
func (b Box) Squares(yield func(Square) bool) {
	south, west := min(math.Floor(b.South), 89), math.Floor(b.West)
	for lat := south; lat == south || lat < b.North; lat++ {
		for lon := west; lon == west || lon < b.East; lon++ {
			if !yield(Square{SouthDeg: int(lat), WestDeg: (int(lon)+540)%360 - 180}) {
				return
			}
		}
	}
}
