package geometry

import (
	"math"
	"testing"
)

func TestTheClosestApproachIsWhereTheMarginIsLeast(t *testing.T) {
	s := site{GroundAt(10, 10)}
	at := func(eastM, heightM, seconds float64) Point { return s.point(eastM, 0, heightM, seconds) }
	hover := Path{at(0, 100, 0), at(0, 100, 60)}
	for name, c := range map[string]struct {
		path                   Path
		horizontalM, verticalM float64
	}{
		"overhead, after a climb far away": {Path{at(-300, 100, 0), at(-200, 138, 10), at(200, 138, 50)}, 0, 38},
		"climbing all the way in":          {Path{at(-100, 100, 0), at(0, 200, 50)}, 50, 50},
		"level and short of it":            {Path{at(-100, 110, 0), at(-40, 110, 50)}, 40, 10},
	} {
		closest, found := c.path.ClosestApproach(hover, standard)
		offByM := math.Hypot(Metres(closest.HorizontalMM)-c.horizontalM, Metres(closest.VerticalMM)-c.verticalM)
		if !found || offByM > 0.01 {
			t.Errorf("%s: closest at %+v", name, closest)
		}
	}
}
