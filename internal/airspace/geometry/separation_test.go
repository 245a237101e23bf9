package geometry

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const noonMS = 1_800_000_000_000

var standard = Minima{HorizontalMM: 30_000, VerticalMM: 30_000, TimeMS: 2000}

// site places points by metres east, north and up, and by seconds after noon.
type site struct{ origin Ground }

func (s site) ground(eastM, northM float64) Ground {
	east, north, _ := s.origin.Axes()
	return s.origin.Moved(east.Mul(eastM * 1000).Add(north.Mul(northM * 1000)))
}

func (s site) point(eastM, northM, heightM, seconds float64) Point {
	return Point{Ground: s.ground(eastM, northM), HeightMM: Millimetres(heightM), TimeMS: noonMS + int64(seconds*1000)}
}

// randomSite favours the poles, the antimeridian and a corner of S2's cube.
func randomSite(rng *rand.Rand) site {
	awkward := [][2]float64{{90, 0}, {-90, 0}, {0, 180}, {35.26439, 45}}
	if n := rng.IntN(12); n < len(awkward) {
		return site{GroundAt(awkward[n][0], awkward[n][1])}
	}
	return site{GroundAt(rng.Float64()*180-90, rng.Float64()*360-180)}
}

// wander is a few legs that climb, turn and sometimes hover.
func wander(rng *rand.Rand, s site) Path {
	between := func(low, high float64) float64 { return low + rng.Float64()*(high-low) }
	east, north, height, at := between(-90, 90), between(-90, 90), between(500, 560), between(45, 65)
	points := []Point{s.point(east, north, height, at)}
	for range 1 + rng.IntN(3) {
		span := between(8, 14)
		if rng.IntN(5) > 0 {
			east, north, height = between(-90, 90), between(-90, 90), height+between(-3, 3)*span
		}
		at += span
		points = append(points, s.point(east, north, height, at))
	}
	return NewPath(points)
}

const sampleMS = 40

// sampleErrorMM is how far two wandering vehicles can move within one sample each.
const sampleErrorMM = 2 * 32 * sampleMS

func samples(path Path) []Point {
	var points []Point
	for at := path.StartMS(); at < path.EndMS(); at += sampleMS {
		points = append(points, path.At(at))
	}
	return append(points, path.At(path.EndMS()))
}

// sampledOverlap is the brute-force judge: it tries every pair of sampled instants.
func sampledOverlap(one, other Path, minima Minima) bool {
	theirs := samples(other)
	for _, a := range samples(one) {
		first := max((a.TimeMS-minima.TimeMS-other.StartMS())/sampleMS, 0)
		for _, b := range theirs[min(int(first), len(theirs)-1):] {
			if b.TimeMS > a.TimeMS+minima.TimeMS {
				break
			}
			if b.TimeMS >= a.TimeMS-minima.TimeMS &&
				math.Abs(float64(a.HeightMM-b.HeightMM)) < float64(minima.VerticalMM) &&
				a.Ground.DistanceMM(b.Ground) < float64(minima.HorizontalMM) {
				return true
			}
		}
	}
	return false
}

func TestOverlapsAgreesWithBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	verdicts := map[bool]int{}
	for range 500 {
		s := randomSite(rng)
		one, other := wander(rng, s), wander(rng, s)
		minima := Minima{HorizontalMM: 30_000, VerticalMM: 30_000, TimeMS: rng.Int64N(3) * 2000}
		overlaps := one.Overlaps(other, minima)
		verdicts[overlaps]++

		if other.Overlaps(one, minima) != overlaps {
			t.Fatalf("the verdict depends on the order of %v and %v", one, other)
		}
		narrower := Minima{minima.HorizontalMM - 2, minima.VerticalMM - 2, minima.TimeMS}
		wider := Minima{minima.HorizontalMM + sampleErrorMM, minima.VerticalMM + sampleErrorMM, minima.TimeMS + 2*sampleMS}
		if !overlaps && sampledOverlap(one, other, narrower) {
			t.Fatalf("missed an overlap of %v and %v", one, other)
		}
		if overlaps && !sampledOverlap(one, other, wider) {
			t.Fatalf("invented an overlap of %v and %v", one, other)
		}
	}
	if verdicts[true] < 50 || verdicts[false] < 50 {
		t.Fatalf("the pairs are too one-sided to show anything: %v", verdicts)
	}
}

// The minimum is put at the closest approach itself, where floats alone would be unsure.
func TestFloatShortcutNeverChangesTheExactVerdict(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		s := randomSite(rng)
		one, other := wander(rng, s), wander(rng, s)
		for a, b := range legPairs(one, other, standard.TimeMS, new(int64(equatorRadiusMM))) {
			closest, _ := nearestUnder(a, b, standard.TimeMS, standard.VerticalMM)
			minima := standard
			minima.HorizontalMM = max(closest.HorizontalMM+rng.Int64N(15)-7, 1)
			if got, want := legsOverlap(a, b, minima), closerThan[exact](a, b, minima); got != want {
				t.Fatalf("%v and %v under %v: got %v, rationals say %v", a, b, minima, got, want)
			}
		}
	}
}

func TestWitnessIsARealLossOfSeparation(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		s := randomSite(rng)
		one, other := wander(rng, s), wander(rng, s)
		if !one.Overlaps(other, standard) {
			continue
		}
		witness, _ := one.ClosestApproach(other, standard)
		apart := one.At(witness.At.TimeMS).Ground.DistanceMM(other.At(witness.OtherTimeMS).Ground)
		if witness.HorizontalMM >= 30_000 || witness.VerticalMM > 30_001 || math.Abs(apart-float64(witness.HorizontalMM)) > 40 {
			t.Fatalf("witness %+v, but the paths are %.0f mm apart there", witness, apart)
		}
		from, to := one.Extent(func(part Path) bool { return part.Overlaps(other, standard) })
		if witness.At.TimeMS < from-1 || witness.At.TimeMS > to+1 {
			t.Fatalf("witness at %d lies outside the extent %d to %d", witness.At.TimeMS, from, to)
		}
	}
}

func TestSeparationAtItsEdges(t *testing.T) {
	s := site{GroundAt(0, 0)}
	northbound := func(eastM, heightM float64) Path {
		return Path{s.point(eastM, -100, heightM, 0), s.point(eastM, 100, heightM, 10)}
	}
	hover := func(from, to float64) Path { return Path{s.point(0, 0, 100, from), s.point(0, 0, 100, to)} }
	fiveSecondsLater := Path{s.point(-100, 0, 100, 5), s.point(100, 0, 100, 15)}

	for _, c := range []struct {
		name       string
		one, other Path
		timeMS     int64
		overlaps   bool
	}{
		{"exactly the vertical minimum", northbound(0, 100), northbound(0, 130), 2000, false},
		{"a millimetre under it", northbound(0, 100), northbound(0, 129.999), 2000, true},
		{"exactly the horizontal minimum", northbound(0, 100), northbound(30, 100), 2000, false},
		{"a millimetre inside it", northbound(0, 100), northbound(29.999, 100), 2000, true},
		{"one hover ends as another begins", hover(0, 10), hover(10, 20), 0, true},
		{"hovers exactly the time minimum apart", hover(0, 10), hover(12, 20), 2000, true},
		{"hovers a millisecond further apart", hover(0, 10), hover(12.0015, 20), 2000, false},
		{"a collision at neither end of the time tolerance", northbound(0, 100), fiveSecondsLater, 10_000, true},
		{"the same pair on time", northbound(0, 100), fiveSecondsLater, 0, false},
		{"height lost after the closest pass", hover(0, 10), Path{s.point(0, 0, 140, 0), s.point(25, 0, 120, 10)}, 0, true},
		{"inside the cylinder, outside the sphere", northbound(0, 100), northbound(25, 125), 0, true},
	} {
		minima := Minima{HorizontalMM: 30_000, VerticalMM: 30_000, TimeMS: c.timeMS}
		if c.one.Overlaps(c.other, minima) != c.overlaps || c.other.Overlaps(c.one, minima) != c.overlaps {
			t.Errorf("%s: want overlap = %v in both orders", c.name, c.overlaps)
		}
	}
}

func TestLongLegsFollowTheEarth(t *testing.T) {
	path := NewPath([]Point{{Ground: GroundAt(0, 179.5)}, {Ground: GroundAt(0, -179.5), TimeMS: 3_600_000}})
	if sag := path.At(1_800_000).Ground.DistanceMM(GroundAt(0, 180)); sag > 25 {
		t.Errorf("the middle of the leg is %.0f mm off the ground", sag)
	}
	if length := path.LengthMM() / 1000; math.Abs(length-111_319.5) > 1 {
		t.Errorf("a degree of the equator is %.1f m long", length)
	}
}

func TestALongLegIsFlownAtOneSpeed(t *testing.T) {
	path := NewPath([]Point{{Ground: GroundAt(0, 0)}, {Ground: GroundAt(0, 8), TimeMS: 8 * 3_600_000}})
	if off := path.At(2 * 3_600_000).Ground.DistanceMM(GroundAt(0, 2)); off > 25 {
		t.Errorf("after a quarter of the time it is %.0f mm from a quarter of the way", off)
	}
}

func TestOverlappingPathsShareAHold(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	holds := func(path Path, horizontalMM int64) []CellSlot {
		cover := NewCover(1000)
		cover.AddPath(path, Padding{HorizontalMM: horizontalMM, BeforeMS: 1000, AfterMS: 1000})
		return cover.Sorted()
	}
	for range 3000 {
		s := randomSite(rng)
		earlier, later := wander(rng, s), wander(rng, s)
		// The earlier path was held under a policy with almost no minimum.
		held := holds(earlier, 1)
		shared := slices.ContainsFunc(holds(later, standard.HorizontalMM), func(h CellSlot) bool { return slices.Contains(held, h) })
		if later.Overlaps(earlier, standard) && !shared {
			t.Fatalf("%v and %v overlap but share no hold", earlier, later)
		}
	}
}
