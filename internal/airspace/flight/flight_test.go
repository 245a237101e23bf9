package flight

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// wandering is a few legs near a place, with allowances, and uncertainty that grows and shrinks.
func wandering(rng *rand.Rand, near geometry.Ground) Flight {
	east, north, _ := near.Axes()
	spread := func(size float64) float64 { return size * (2*rng.Float64() - 1) }
	timeMS := 1_800_000_000_000 + rng.Int64N(150_000)
	var waypoints []Waypoint
	for range 2 + rng.IntN(3) {
		timeMS += 10_000 + rng.Int64N(20_000)
		waypoint := WaypointAt(geometry.Point{Ground: near.Moved(east.Mul(spread(250_000)).Add(north.Mul(spread(250_000)))), TimeMS: timeMS})
		waypoint.AltM, waypoint.TimeUncertaintyS = 100+spread(60), 60*rng.Float64()*float64(rng.IntN(2))
		waypoint.HorizontalAllowanceM, waypoint.VerticalAllowanceM = 80*rng.Float64()*float64(rng.IntN(2)), 15*rng.Float64()*float64(rng.IntN(2))
		waypoints = append(waypoints, waypoint)
	}
	return New(waypoints, nil, 2)
}

// sample is a vehicle's place at one instant, worked out with none of the geometry's interpolation.
type sample struct {
	ground                                   [3]float64
	heightM, timeS, uncertaintyS, sideM, upM float64
}

const samplesPerLeg = 60

func samplesOf(f Flight) (samples []sample) {
	for i, to := range f.Path[1:] {
		from := f.Path[i]
		for n := range samplesPerLeg + 1 {
			mix := func(a, b int64) float64 { return (float64(a) + float64(b-a)*float64(n)/samplesPerLeg) / 1000 }
			samples = append(samples, sample{
				ground:  [3]float64{mix(from.Ground[0], to.Ground[0]), mix(from.Ground[1], to.Ground[1]), mix(from.Ground[2], to.Ground[2])},
				heightM: mix(from.HeightMM, to.HeightMM), timeS: mix(from.TimeMS, to.TimeMS),
				uncertaintyS: float64(f.UncertaintyMS)/1000 + mix(from.ExtraUncertaintyMS, to.ExtraUncertaintyMS),
				sideM:        geometry.Metres(to.HorizontalAllowanceMM), upM: geometry.Metres(to.VerticalAllowanceMM),
			})
		}
	}
	return samples
}

// samplesOverlap tries every pair of samples. A slack of one is more than lies between two of them.
func samplesOverlap(one, other []sample, slack float64) bool {
	for _, a := range one {
		for _, b := range other {
			if math.Abs(a.timeS-b.timeS) > a.uncertaintyS+b.uncertaintyS+slack*1.5 || math.Abs(a.heightM-b.heightM) >= 30+a.upM+b.upM+slack*2 {
				continue
			}
			if math.Hypot(math.Hypot(a.ground[0]-b.ground[0], a.ground[1]-b.ground[1]), a.ground[2]-b.ground[2]) < 30+a.sideM+b.sideM+slack*12 {
				return true
			}
		}
	}
	return false
}

func TestGrowingUncertaintyAndAllowancesAreJudgedExactlyAndHeld(t *testing.T) {
	rng, overlapping := rand.New(rand.NewPCG(14, 1)), 0
	const pairs = 1500
	for range pairs {
		near := geometry.GroundAt(170*rng.Float64()-85, 360*rng.Float64()-180)
		one, other := wandering(rng, near), wandering(rng, near)
		minima := geometry.Minima{HorizontalMM: 30_000, VerticalMM: 30_000, TimeMS: one.UncertaintyMS + other.UncertaintyMS}
		overlaps := one.Path.Overlaps(other.Path, minima)
		slack := 0.0
		if overlaps {
			slack = 1
		}
		if samplesOverlap(samplesOf(one), samplesOf(other), slack) != overlaps || other.Path.Overlaps(one.Path, minima) != overlaps {
			t.Fatalf("the verdict %v is wrong for %+v and %+v", overlaps, one, other)
		}
		if closest, found := one.Path.ClosestApproach(other.Path, minima); overlaps != (found && closest.Margin(minima) < 1) {
			t.Fatalf("the verdict is %v, and the closest approach %+v, for %+v and %+v", overlaps, closest, one, other)
		}
		if !overlaps {
			continue
		}
		overlapping++
		ours, _ := one.Holds("a", "1", Reach{HorizontalM: 30}, MaxHolds)
		theirs, _ := other.Holds("b", "2", Reach{HorizontalM: 30}, MaxHolds)
		if !slices.ContainsFunc(ours, func(hold geometry.CellSlot) bool { return slices.Contains(theirs, hold) }) {
			t.Fatalf("%+v and %+v overlap, and share no hold", one, other)
		}
	}
	if overlapping < pairs/10 || overlapping > pairs*9/10 {
		t.Errorf("%d of %d pairs overlapped, which tests too little", overlapping, pairs)
	}
}

func TestAVolumeIsJudgedLikeAHoverOfTheSameSize(t *testing.T) {
	rng, overlapping := rand.New(rand.NewPCG(14, 2)), 0
	for range 1000 {
		near := geometry.GroundAt(170*rng.Float64()-85, 360*rng.Float64()-180)
		f, startMS := wandering(rng, near), 1_800_000_000_000+rng.Int64N(200_000)
		prism := geometry.Prism{
			Area: geometry.Area{Centre: near, RadiusMM: 50_000}, LowerMM: 90_000, UpperMM: 110_000,
			StartMS: startMS, EndMS: startMS + 20_000, ExtraUncertaintyMS: 7000,
		}
		from := geometry.Point{
			Ground: near, HeightMM: 100_000, TimeMS: startMS,
			ExtraUncertaintyMS: 7000, HorizontalAllowanceMM: 50_000, VerticalAllowanceMM: 10_000,
		}
		to := from
		to.TimeMS = prism.EndMS
		minima := geometry.Minima{HorizontalMM: 30_000, VerticalMM: 30_000, TimeMS: 4000}
		_, meets := prism.Approach(f.Path, minima)
		if meets != f.Path.Overlaps(geometry.Path{from, to}, minima) {
			t.Fatalf("%+v meets %+v: %v", f, prism, meets)
		}
		if meets {
			overlapping++
		}
	}
	if overlapping < 100 {
		t.Errorf("only %d overlapped", overlapping)
	}
}

func TestAFlightLastsFromItsEarliestStartToItsLatestEnd(t *testing.T) {
	line := []Waypoint{{Time: Time(100_000)}, {Time: Time(200_000), TimeUncertaintyS: 45}}
	f := New(line, []geometry.Prism{{StartMS: 120_000, EndMS: 150_000}, {StartMS: 200_000, EndMS: 260_000}}, 5)
	if f.Prisms[0].ExtraUncertaintyMS != 20_000 || f.EndMS() != 260_000 || f.EarliestMS() != 95_000 || f.LatestMS() != 305_000 {
		t.Errorf("%+v lasts from %d to %d", f, f.EarliestMS(), f.LatestMS())
	}
}
