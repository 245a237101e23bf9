package maneuver

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

const startMS = 1_800_000_000_000

// winding is a route of a minute or more that turns and climbs gently, with uncertainty that grows.
func winding(rng *rand.Rand) []flight.Waypoint {
	at := geometry.Point{Ground: geometry.GroundAt(rng.Float64()*180-90, rng.Float64()*360-180), HeightMM: 1_500_000, TimeMS: startMS}
	route := []flight.Waypoint{flight.WaypointAt(at)}
	for i := range 3 + rng.IntN(4) {
		east, north, _ := at.Ground.Axes()
		sin, cos := math.Sincos(rng.Float64() * 2 * math.Pi)
		durationMS := 20_000 + rng.Int64N(100_000)
		at.Ground = at.Ground.Moved(east.Mul(sin).Add(north.Mul(cos)).Mul((8 + 10*rng.Float64()) * float64(durationMS)))
		at.HeightMM += int64((rng.Float64()*2 - 1) * float64(durationMS))
		at.TimeMS += durationMS
		route = append(route, flight.WaypointAt(at))
		route[i+1].TimeUncertaintyS = float64(5 + 3*i)
	}
	return route
}

// north gives a waypoint on the Greenwich meridian.
func north(metres, altM, seconds float64) flight.Waypoint {
	return flight.Waypoint{Lat: metres / 110_574, AltM: altM, Time: flight.Time(flight.Milliseconds(seconds))}
}

func during(fromS, toS int64) []rules.Window {
	return []rules.Window{{FromMS: fromS * 1000, ToMS: toS * 1000}}
}

func TestPlacementsKeepTheEndsAndCanBeFlown(t *testing.T) {
	rng, under := rand.New(rand.NewPCG(1, 1)), policy.Default()
	under.CeilingM, under.MaxDelayS = 3000, 60
	placed := 0
	for round := range 200 {
		filed := Route{Waypoints: winding(rng)}
		if round%2 == 1 {
			filed.Vehicle.Profile = flight.Profile{Airframe: flight.FixedWing, TurnRadiusM: 80, ClimbRateMPS: 3, DescentRateMPS: 2}
		}
		path := flight.PathThrough(filed.Waypoints)
		var obstructions []rules.Window
		for range 1 + rng.IntN(3) {
			from := path.StartMS() + rng.Int64N(path.EndMS()-path.StartMS())
			obstructions = append(obstructions, rules.Window{FromMS: from, ToMS: min(from+rng.Int64N(8000), path.EndMS())})
		}
		for _, m := range under.Maneuvers {
			for _, placement := range Placements(filed, m, under, obstructions) {
				flown := flight.PathThrough(placement.Waypoints)
				first, last := path[0], path[len(path)-1]
				if end := flown[len(flown)-1]; flown[0] != first || end.Ground != last.Ground || end.HeightMM != last.HeightMM ||
					end.TimeMS != last.TimeMS+flight.Milliseconds(placement.DelayS) {
					t.Fatalf("%s moved an end of %v: %v", m.ID, filed, placement.Waypoints)
				}
				if err := flight.CheckWaypoints(placement.Waypoints); err != nil {
					t.Fatalf("%s: %v", m.ID, err)
				}
				if flown.TopSpeedMPS() > path.TopSpeedMPS()*1.02 {
					t.Fatalf("%s flies at %v m/s, and was filed at %v", m.ID, flown.TopSpeedMPS(), path.TopSpeedMPS())
				}
				wantChangesDescribe(t, path, flown, placement.Changes)
				terms := rules.Terms{Vehicle: filed.Vehicle, Ground: &rules.Ground{}, FiledTopSpeedMPS: path.TopSpeedMPS(), Changes: placement.Changes}
				proof := rules.Judge(rules.Case{Policy: under, Terms: terms, Flight: flight.Flight{Path: flown}})
				if hoversOnWings := m.ID == "MANEUVER-07" && filed.Vehicle.CruisesOnWings(); proof.Safe() == hoversOnWings {
					t.Fatalf("%s around %v of %v: %+v", m.ID, obstructions, filed, proof.Failures())
				}
				placed += min(len(placement.Changes), 1)
			}
		}
	}
	if placed < 2000 {
		t.Errorf("only %d placements changed anything", placed)
	}
}

// wantChangesDescribe checks that each change is on the flown line, and at its offset from the filed one.
func wantChangesDescribe(t *testing.T, filed, flown geometry.Path, changes []flight.Change) {
	t.Helper()
	for _, change := range changes {
		from, at := filed.At(change.FiledTime.UnixMilli()), flown.At(change.Time.UnixMilli())
		east, north, _ := from.Ground.Axes()
		moved := from.Ground.Moved(east.Mul(change.EastM * 1000).Add(north.Mul(change.NorthM * 1000)))
		stated := geometry.GroundAt(change.Lat, change.Lon)
		if max(moved.DistanceMM(at.Ground), stated.DistanceMM(at.Ground)) > 500 || math.Abs(geometry.Metres(at.HeightMM-from.HeightMM)-change.UpM) > 0.01 {
			t.Fatalf("%+v does not lead from %+v to %+v", change, from, at)
		}
	}
}

func TestAClimbIsPlacedAroundEachObstruction(t *testing.T) {
	filed := Route{Waypoints: []flight.Waypoint{north(0, 100, 0), north(3000, 100, 300)}}
	obstructions := append(during(200, 210), during(50, 55)...)
	flown := flight.PathThrough(Placements(filed, policy.Maneuver{ClimbM: 38}, policy.Default(), obstructions)[0].Waypoints)
	for second, wantM := range map[int64]float64{30: 100, 50: 138, 55: 138, 120: 100, 200: 138, 210: 138, 230: 100} {
		if gotM := geometry.Metres(flown.At(second * 1000).HeightMM); gotM != wantM {
			t.Errorf("after %d s it is at %v m, want %v", second, gotM, wantM)
		}
	}
}

func TestAHoldBooksBrakingAndStarting(t *testing.T) {
	for _, c := range []struct{ speedMPS, accelerationMPS2, wantHoverS, wantDelayS float64 }{
		{5, 2.5, 11, 13},
		{10, 0, 11, 15},
		{15, 2.5, 9, 15},
		{20, 1, 1, 21},
	} {
		filed := Route{Waypoints: []flight.Waypoint{north(0, 100, 0), north(200*c.speedMPS, 100, 200)}}
		filed.Vehicle.AccelerationMPS2 = c.accelerationMPS2
		held := Placements(filed, policy.Maneuver{DelayS: 11}, policy.Default(), during(100, 105))[0]
		if math.Abs(held.DelayS-c.wantDelayS) > 0.01 || math.Abs(held.Changes[0].HoldS-c.wantHoverS) > 0.01 {
			t.Errorf("%+v: it hovers %v s and is %v s late", c, held.Changes[0].HoldS, held.DelayS)
		}
		// From the middle of one leg to the middle of the next, speed changes no faster than the vehicle's can.
		flown := flight.PathThrough(held.Waypoints)
		for i := 2; i < len(flown); i++ {
			changeMPS := math.Abs(speedMPS(flown[i-1], flown[i]) - speedMPS(flown[i-2], flown[i-1]))
			if got := changeMPS / (float64(flown[i].TimeMS-flown[i-2].TimeMS) / 2000); got > 1.01*cmp.Or(c.accelerationMPS2, 2.5) {
				t.Errorf("%+v: it accelerates at %v m/s² at waypoint %d", c, got, i-1)
			}
		}
	}
}

func TestADetourLeavesTakeOffsStopsAndLandingsWhereTheyAre(t *testing.T) {
	delivery := Route{Waypoints: []flight.Waypoint{
		north(0, 0, 0), north(0, 60, 20), north(1000, 60, 120), north(1000, 0, 160), north(1000, 0, 180),
		north(1000, 60, 200), north(0, 60, 300), north(0, 0, 340),
	}}
	for _, m := range []policy.Maneuver{{ClimbM: 38}, {RightM: 52, DelayS: 6}} {
		for _, placement := range Placements(delivery, m, policy.Default(), during(0, 340)) {
			for _, wanted := range delivery.Waypoints {
				if !slices.ContainsFunc(placement.Waypoints, func(w flight.Waypoint) bool { return w.Lat == wanted.Lat && w.Lon == 0 && w.AltM == wanted.AltM }) {
					t.Errorf("%+v moved %+v", m, wanted)
				}
			}
			if len(placement.Changes) != 8 {
				t.Errorf("%+v has the changes %+v", m, placement.Changes)
			}
		}
	}
}

func TestAManeuverDelaysAVolumeAndNeverReachesIntoIt(t *testing.T) {
	volume := func(fromS, toS int64) flight.Volume {
		return flight.Volume{TimeStart: flight.Timestamp{Value: flight.Time(fromS * 1000)}, TimeEnd: flight.Timestamp{Value: flight.Time(toS * 1000)}}
	}
	filed := Route{Waypoints: []flight.Waypoint{north(0, 100, 0), north(3000, 100, 300)}, Volumes: []flight.Volume{volume(0, 20), volume(150, 200)}}
	for _, m := range policy.Default().Maneuvers {
		for _, placement := range Placements(filed, m, policy.Default(), during(140, 160)) {
			flown := flight.PathThrough(placement.Waypoints)
			for i, booked := range placement.Volumes {
				for share := range int64(5) {
					at := func(v flight.Volume) int64 {
						return v.TimeStart.Value.UnixMilli() + v.TimeEnd.Value.Sub(v.TimeStart.Value).Milliseconds()*share/4
					}
					got, want := flown.At(at(booked)), flight.PathThrough(filed.Waypoints).At(at(filed.Volumes[i]))
					if got.Ground.DistanceMM(want.Ground) > 100 || got.HeightMM != want.HeightMM {
						t.Errorf("%s: during volume %d the line is at %+v, not %+v", m.ID, i, got, want)
					}
				}
			}
			if len(placement.Changes) == 0 {
				t.Errorf("%s was not placed", m.ID)
			}
		}
	}
}

func TestAWingKeepsItsSpeedAndGetsRoomForItsCorners(t *testing.T) {
	filed := Route{Waypoints: []flight.Waypoint{north(0, 100, 0), north(3600, 100, 200)}, Vehicle: flight.Vehicle{Class: "fixed-wing"}}
	bypass := Placements(filed, policy.Maneuver{RightM: 52, DelayS: 6}, policy.Default(), during(100, 105))[0]
	if bypass.RightM != 77 || bypass.Changes[1].EastM < 76.9 {
		t.Errorf("its allowance is not added to its offset: %+v", bypass.Changes)
	}
	flown := flight.PathThrough(bypass.Waypoints)
	for i := 1; i < len(flown); i++ {
		inDetour := flown[i].TimeMS >= bypass.Changes[0].Time.UnixMilli() && flown[i-1].TimeMS <= bypass.Changes[3].Time.UnixMilli()
		if speed := speedMPS(flown[i-1], flown[i]); math.Abs(speed-18) > 0.05 || inDetour != (flown[i].HorizontalAllowanceMM > 0) {
			t.Errorf("leg %d is flown at %v m/s, with an allowance of %d mm", i, speed, flown[i].HorizontalAllowanceMM)
		}
	}
}
