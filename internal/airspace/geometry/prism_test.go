package geometry

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/golang/geo/s2"
)

// flat is a polygon in metres east and north, which the brute-force judge treats as a plane.
type flat [][2]float64

// star is a concave polygon that never crosses itself.
func star(rng *rand.Rand) flat {
	var corners flat
	east, north, count := rng.Float64()*160-80, rng.Float64()*160-80, 4+rng.IntN(6)
	for i := range count {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(count))
		reach := 10 + rng.Float64()*60
		corners = append(corners, [2]float64{east + reach*cos, north + reach*sin})
	}
	if rng.IntN(2) == 0 {
		slices.Reverse(corners)
	}
	return corners
}

func (f flat) distanceM(x, y float64) float64 {
	inside, least := false, math.Inf(1)
	for i, a := range f {
		b := f[(i+1)%len(f)]
		dx, dy := b[0]-a[0], b[1]-a[1]
		if (a[1] > y) != (b[1] > y) && x < a[0]+(y-a[1])/dy*dx {
			inside = !inside
		}
		share := min(max(((x-a[0])*dx+(y-a[1])*dy)/(dx*dx+dy*dy), 0), 1)
		least = min(least, math.Hypot(a[0]+share*dx-x, a[1]+share*dy-y))
	}
	if inside {
		return 0
	}
	return least
}

func (s site) ring(corners flat) []Ground {
	var ring []Ground
	for _, corner := range corners {
		ring = append(ring, s.ground(corner[0], corner[1]))
	}
	return ring
}

func (s site) polygon(t *testing.T, rings ...flat) Area {
	t.Helper()
	var placed [][]Ground
	for _, corners := range rings {
		placed = append(placed, s.ring(corners))
	}
	area, err := NewPolygon(placed...)
	if err != nil {
		t.Fatal(err)
	}
	return area
}

func square(halfM float64) flat {
	return flat{{-halfM, -halfM}, {halfM, -halfM}, {halfM, halfM}, {-halfM, halfM}}
}

func TestPrismAgreesWithBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	verdicts := map[bool]int{}
	for range 600 {
		s, corners := randomSite(rng), star(rng)
		prism := Prism{Area: s.polygon(t, corners), LowerMM: 490_000, UpperMM: 520_000, StartMS: noonMS + 60_000, EndMS: noonMS + 75_000}
		path, minima := wander(rng, s), []Minima{{}, standard}[rng.IntN(2)]
		east, north, _ := s.origin.Axes()
		sampledWithin := func(slackMM, slackMS int64) bool {
			return slices.ContainsFunc(samples(path), func(p Point) bool {
				offset := s.origin.To(p.Ground).Mul(0.001)
				return gap(p.TimeMS, p.TimeMS, prism.StartMS, prism.EndMS) <= minima.TimeMS+slackMS &&
					gap(p.HeightMM, p.HeightMM, prism.LowerMM, prism.UpperMM) <= max(minima.VerticalMM+slackMM, 0) &&
					Millimetres(corners.distanceM(offset.Dot(east), offset.Dot(north))) <= max(minima.HorizontalMM+slackMM, 0)
			})
		}
		witness, meets := prism.Approach(path, minima)
		verdicts[meets]++
		if !meets && sampledWithin(-5, 0) || meets && !sampledWithin(sampleErrorMM, sampleMS) {
			t.Fatalf("meets = %v for %v and %v under %v", meets, path, corners, minima)
		}
		if !meets {
			continue
		}
		offset := s.origin.To(witness.At.Ground).Mul(0.001)
		if apart := corners.distanceM(offset.Dot(east), offset.Dot(north)); math.Abs(apart-Metres(witness.HorizontalMM)) > 0.05 {
			t.Fatalf("witness %+v is %.3f m from the polygon", witness, apart)
		}
		ofPrism, ofPath := NewCover(1000), NewCover(1000)
		ofPrism.AddPrism(prism, Padding{})
		ofPath.AddPath(path, Padding{HorizontalMM: minima.HorizontalMM, BeforeMS: minima.TimeMS, AfterMS: minima.TimeMS})
		if !shareAny(ofPrism.Sorted(), ofPath.Sorted()) || !shareAny(prism.Area.Tiles(), Tiles(ofPath.Sorted())) {
			t.Fatalf("%v meets %v but shares no hold or no tile with it", path, corners)
		}
	}
	if verdicts[true] < 50 || verdicts[false] < 50 {
		t.Fatalf("the cases are too one-sided to show anything: %v", verdicts)
	}
}

func shareAny[T comparable](one, other []T) bool {
	return slices.ContainsFunc(one, func(member T) bool { return slices.Contains(other, member) })
}

func TestAreasIntersectOnlyWhereTheyShareGround(t *testing.T) {
	s := site{GroundAt(0, 180)}
	circle := func(eastM, radiusM float64) Area {
		return Area{Centre: s.ground(eastM, 0), RadiusMM: Millimetres(radiusM)}
	}
	frame := s.polygon(t, square(100), square(50))
	for _, c := range []struct {
		name       string
		one, other Area
		intersect  bool
	}{
		{"one inside the other", s.polygon(t, square(100)), s.polygon(t, square(10)), true},
		{"one in the other's hole", frame, s.polygon(t, square(10)), false},
		{"a cross with no corner inside", s.polygon(t, flat{{-90, -5}, {90, -5}, {90, 5}, {-90, 5}}), s.polygon(t, square(50)), true},
		{"triangles with the same bounds", s.polygon(t, flat{{0, 0}, {99, 0}, {0, 99}}), s.polygon(t, flat{{99, 99}, {1, 99}, {99, 1}}), false},
		{"a circle in the hole", frame, circle(0, 49.9), false},
		{"a circle that fills the hole", frame, circle(0, 50.1), true},
		{"circles apart", circle(0, 50), circle(100, 49.9), false},
		{"circles that meet", circle(0, 50), circle(100, 50.1), true},
	} {
		if c.one.Intersects(c.other) != c.intersect || c.other.Intersects(c.one) != c.intersect {
			t.Errorf("%s: want intersect = %v in both orders", c.name, c.intersect)
		}
	}
}

func TestBadRingsAreRefused(t *testing.T) {
	s := site{GroundAt(47, 8)}
	for name, ring := range map[string][]Ground{
		"A, B, C, B":     s.ring(flat{{0, 0}, {100, 0}, {100, 100}, {100, 0}}),
		"a bow tie":      s.ring(flat{{0, 0}, {100, 100}, {100, 0}, {0, 100}}),
		"two vertices":   s.ring(flat{{0, 0}, {100, 0}, {0, 0}}),
		"half the globe": {GroundAt(0, 0), GroundAt(0, 120), GroundAt(0, -120)},
	} {
		area, err := NewPolygon(ring)
		if err == nil && area.CheckSimple() == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	if err := s.polygon(t, append(square(10), square(10)[0])).CheckSimple(); err != nil {
		t.Errorf("a closed square was refused: %v", err)
	}
}

func TestCoverGivesUpAtItsLimit(t *testing.T) {
	cover := NewCover(1000)
	cover.AddPrism(Prism{Area: Area{Centre: GroundAt(47, 8), RadiusMM: MaxAreaRadiusMM}, EndMS: 10 * SlotMS}, Padding{})
	if !cover.Overflowed() || len(cover.Sorted()) > 1001 {
		t.Errorf("overflowed = %v with %d members", cover.Overflowed(), len(cover.Sorted()))
	}
}

func TestPiledPrismsEachCountTowardsTheLimit(t *testing.T) {
	cover, small := NewCover(1000), Prism{Area: Area{Centre: GroundAt(47, 8), RadiusMM: 1000}, EndMS: 99 * SlotMS}
	for range 11 {
		cover.AddPrism(small, Padding{})
	}
	if !cover.Overflowed() {
		t.Errorf("eleven prisms of a hundred slots fit, as %d members", len(cover.Sorted()))
	}
}

func TestCheckSimpleAgreesWithTryingEveryPair(t *testing.T) {
	rng, verdicts := rand.New(rand.NewPCG(5, 5)), map[bool]int{}
	for range 500 {
		corners := make(flat, 4+rng.IntN(3))
		for i := range corners {
			corners[i][0], corners[i][1] = 1000*rng.Float64(), 1000*rng.Float64()
		}
		area, err := NewPolygon(randomSite(rng).ring(corners))
		if err != nil {
			t.Fatal(err)
		}
		ring, crosses := area.region().rings[0], false
		for i := range corners {
			for j := range i {
				crosses = crosses || s2.CrossingSign(ring[i], ring[i+1], ring[j], ring[j+1]) == s2.Cross
			}
		}
		if err := area.CheckSimple(); (err != nil) != crosses {
			t.Fatalf("%v: crosses = %v, but got %v", corners, crosses, err)
		}
		verdicts[crosses]++
	}
	if verdicts[true] < 50 || verdicts[false] < 50 {
		t.Fatalf("the cases are too one-sided to show anything: %v", verdicts)
	}
}
