package planner

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// randomZone is a circle, or a star of either winding, that reaches at most 300 m from a place.
func randomZone(t *testing.T, random *rand.Rand, centre complex128, groundOf func(complex128) geometry.Ground) rules.Structure {
	area := geometry.Area{Centre: groundOf(centre), RadiusMM: 10_000 + random.Int64N(290_000)}
	if random.IntN(2) == 0 {
		ring, winding := make([]geometry.Ground, 4+random.IntN(30)), float64(2*random.IntN(2)-1)
		for i := range ring {
			ring[i] = groundOf(centre + cmplx.Rect(20+280*random.Float64(), winding*2*math.Pi*float64(i)/float64(len(ring))))
		}
		var err error
		if area, err = geometry.NewPolygon(ring); err != nil {
			t.Fatal(err)
		}
	}
	column := geometry.Prism{Area: area, LowerMM: -geometry.UnboundedMM, UpperMM: geometry.UnboundedMM}
	return rules.Structure{Kind: rules.Zone, Layers: []rules.Layer{{Prism: column}}}
}

func TestThereIsAlwaysAShortWayRoundScatteredZones(t *testing.T) {
	detoured := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 17))
		origin := geometry.GroundAt(170*random.Float64()-85, 360*random.Float64()-180)
		east, north, _ := origin.Axes()
		turn := cmplx.Rect(1000, 2*math.Pi*random.Float64())
		groundOf := func(at complex128) geometry.Ground {
			return origin.Moved(east.Mul(real(at * turn)).Add(north.Mul(imag(at * turn))))
		}
		at := func(place complex128, altM, seconds int64) flight.Waypoint {
			return flight.WaypointAt(geometry.Point{Ground: groundOf(place), HeightMM: 1000 * altM, TimeMS: 1000*(2e9+seconds) + random.Int64N(1000)})
		}
		end := complex(1500, 1000*random.Float64()-500)
		filed := []flight.Waypoint{at(-1500, 0, 0), at(-1500, 60, 24), at(end, 60, 278), at(end, 0, 318)}
		c := rules.Case{Policy: policy.Default(), Flight: flight.New(filed, nil, 5), Terms: rules.Terms{Ground: &rules.Ground{}, FiledTopSpeedMPS: 12}}
		for range 1 + random.IntN(5) {
			c.Sky.Structures = append(c.Sky.Structures, randomZone(t, random, complex(2200*random.Float64()-1100, 800*random.Float64()-400), groundOf))
		}

		way, err := Search{
			Filed: maneuver.Route{Waypoints: filed}, Case: c,
			Look: func(flight.Flight, int64) (*rules.Sky, error) { return &c.Sky, nil },
		}.Soonest(t.Context(), Flexibility{Detour: true})
		if way == nil || err != nil {
			t.Errorf("seed %d: no way: %v", seed, err)
			continue
		}
		detoured += way.Detours
		c.Flight = flight.New(way.Waypoints, nil, 5)
		if proof := rules.Judge(c); !proof.Safe() || way.LongerM > 800 || c.Flight.Path.TopSpeedMPS() > 12.1 {
			t.Errorf("seed %d: %+v at %g m/s fails %+v", seed, way.Adjustment, c.Flight.Path.TopSpeedMPS(), proof.Failures())
		}
		if !slices.Equal(way.Waypoints[:2], filed[:2]) || way.Waypoints[len(way.Waypoints)-1].Point().Ground != filed[3].Point().Ground {
			t.Errorf("seed %d: an end has moved: %+v", seed, way.Waypoints)
		}
	}
	if detoured < 150 {
		t.Errorf("only %d ways needed a detour", detoured)
	}
}
