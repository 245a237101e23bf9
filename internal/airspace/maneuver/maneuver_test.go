package maneuver

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// winding is a route of at least a minute that turns and climbs gently.
func winding(rng *rand.Rand) []flight.Waypoint {
	at := geometry.Point{Ground: geometry.GroundAt(rng.Float64()*180-90, rng.Float64()*360-180), HeightMM: 500_000, TimeMS: 1_800_000_000_000}
	route := []flight.Waypoint{flight.WaypointAt(at)}
	for range 3 + rng.IntN(4) {
		east, north, _ := at.Ground.Axes()
		sin, cos := math.Sincos(rng.Float64() * 2 * math.Pi)
		durationMS := 20_000 + rng.Int64N(100_000)
		at.Ground = at.Ground.Moved(east.Mul(sin).Add(north.Mul(cos)).Mul((8 + 10*rng.Float64()) * float64(durationMS)))
		at.HeightMM += int64((rng.Float64()*4 - 2) * float64(durationMS))
		at.TimeMS += durationMS
		route = append(route, flight.WaypointAt(at))
	}
	return route
}

func TestPlacementsKeepTheEndsAndCanBeFlown(t *testing.T) {
	rng, under := rand.New(rand.NewPCG(1, 1)), policy.Default()
	for range 300 {
		filed := winding(rng)
		path := flight.PathThrough(filed)
		var obstructions []rules.Window
		for range 1 + rng.IntN(3) {
			from := path.StartMS() + rng.Int64N(path.EndMS()-path.StartMS())
			obstructions = append(obstructions, rules.Window{FromMS: from, ToMS: min(from+rng.Int64N(8000), path.EndMS())})
		}
		for _, m := range under.Maneuvers {
			for _, flown := range Placements(filed, m, under, obstructions) {
				arrival := filed[len(filed)-1].Point()
				arrival.TimeMS += flight.Milliseconds(m.DelayS)
				if flown[0] != filed[0] || flown[len(flown)-1].Point() != arrival {
					t.Fatalf("%s moved an end of %v: %v", m.ID, filed, flown)
				}
				if err := flight.CheckWaypoints(flown); err != nil {
					t.Fatalf("%s: %v", m.ID, err)
				}
				terms := rules.Terms{FiledTopSpeedMPS: path.TopSpeedMPS(), FiledLowestAltM: flight.LowestAltM, DelayS: m.DelayS}
				if proof := rules.Judge(rules.Case{Policy: under, Terms: terms, Flight: flight.Flight{Path: flight.PathThrough(flown)}}); !proof.Safe() {
					t.Fatalf("%s around %v of %v: %+v", m.ID, obstructions, filed, proof.Failures())
				}
			}
		}
	}
}

func TestAClimbIsPlacedAroundEachObstruction(t *testing.T) {
	filed := []flight.Waypoint{{AltM: 100, Time: flight.Time(0)}, {Lat: 0.03, AltM: 100, Time: flight.Time(300_000)}}
	obstructions := []rules.Window{{FromMS: 200_000, ToMS: 210_000}, {FromMS: 50_000, ToMS: 55_000}}
	flown := flight.PathThrough(Placements(filed, policy.Maneuver{ClimbM: 38}, policy.Default(), obstructions)[0])
	for second, wantM := range map[int64]float64{30: 100, 50: 138, 55: 138, 120: 100, 200: 138, 210: 138, 230: 100} {
		if gotM := geometry.Metres(flown.At(second * 1000).HeightMM); gotM != wantM {
			t.Errorf("after %d s it is at %v m, want %v", second, gotM, wantM)
		}
	}
}
