package flightfile

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

const (
	takeOffRow = "3 22 0 0 0 0 0 0 30"
	landRow    = "3 21 0 0 0 0 0 0 0"
	returnRow  = "2 20 0 0 0 0 0 0 0"

	sampleScan = `{"type": "ComplexItem", "complexItemType": "StructureScan", "CameraCalc": {"DistanceToSurface": 40}, "EntranceAltitude": 30,
		"Layers": 2, "ScanBottomAlt": 20, "StructureHeight": 90, "polygon": [[47.002, 8], [47.003, 8], [47.003, 8.001], [47.002, 8.001]]}`
	sampleLanding = `{"type": "ComplexItem", "complexItemType": "fwLandingPattern", "altitudesAreRelative": true, "loiterRadius": 120,
		"landingApproachCoordinate": [47.008, 8.01, 40], "landCoordinate": [47, 8.01, 0]}`
)

// visits gives the corners of a line, without their times.
func visits(reading Reading) (corners [][3]float64) {
	for _, w := range reading.Waypoints {
		corners = append(corners, [3]float64{flight.Round(w.Lat, 5), flight.Round(w.Lon, 5), flight.Round(w.AltM, 1)})
	}
	return slices.Compact(corners)
}

// volumeHolds reports whether some volume holds a point, whose height is above sea level, at any time.
func volumeHolds(reading Reading, lat, lon, altM float64) bool {
	at, w84M := simPlace(lat, lon), altM+geoid.OffsetM(lat, lon)
	return slices.ContainsFunc(reading.Volumes, func(v flight.Volume) bool {
		return w84M >= *v.Volume.AltitudeLower.Value-0.1 && w84M <= *v.Volume.AltitudeUpper.Value+0.1 && outlineHolds(v.Volume, at, 0)
	})
}

func needsOf(t *testing.T, file string, options Options) (names []string) {
	t.Helper()
	_, err := Read([]byte(file), options)
	missing, ok := errors.AsType[*flightmodel.IncompleteError](err)
	if !ok {
		t.Fatalf("nothing was asked for: %v", err)
	}
	for _, need := range missing.Needs {
		names = append(names, need.Option)
	}
	return names
}

func with(options Options, change func(*Options)) Options {
	change(&options)
	return options
}

var planeOptions = with(copterOptions, func(o *Options) { o.Vehicle.Airframe, o.SpeedMPS = flight.FixedWing, 18 })

func TestMissionsAreFlownFromTheGroundToTheGround(t *testing.T) {
	type corners = [][3]float64
	for name, test := range map[string]struct {
		file    string
		options Options
		want    corners
	}{
		"a take-off at 0,0 is from home, and a landing there is in place": {
			wplOf(takeOffRow, "3 16 0 0 0 nan 47,01 8 30", "3 21 0 0 0 0 0 0 100"), copterOptions,
			corners{{47, 8, 450}, {47, 8, 480}, {47.01, 8, 480}, {47.01, 8, 460}, {47.01, 8, 450}}},
		"ArduCopter climbs at home, wherever its take-off is": {
			wplOf("3 22 0 0 0 0 47.0036 8 8", "3 21 0 0 0 0 47 8.01 0"), copterOptions,
			corners{{47, 8, 450}, {47, 8, 458}, {47, 8.01, 458}, {47, 8.01, 450}}},
		"PX4 goes on to its take-off's position": {
			planOf(2, item(cmdTakeOff, 3, 0, 47.0036, 8, 8), item(cmdLand, 3, 0, 0, 0, 0)), sampleOptions,
			corners{{47, 8, 450}, {47, 8, 458}, {47.0036, 8, 458}, {47.0036, 8, 450}}},
		"ArduPilot keeps its height for a waypoint at 0 m": {
			wplOf("3 22 0 0 0 0 0 0 8", "3 16 0 0 0 0 47.01 8 0", landRow), copterOptions,
			corners{{47, 8, 450}, {47, 8, 458}, {47.01, 8, 458}, {47.01, 8, 450}}},
		"a multirotor loiters to a height in place": {
			wplOf("3 22 0 0 0 0 0 0 5", "3 31 0 0 0 0 0 0 9", landRow), copterOptions,
			corners{{47, 8, 450}, {47, 8, 455}, {47, 8, 459}, {47, 8, 450}}},
		"with no take-off it climbs at home, and a return climbs to the return height": {
			planOf(2, item(cmdWaypoint, 3, 0, 47.01, 8, 10), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)), sampleOptions,
			corners{{47, 8, 450}, {47, 8, 460}, {47.01, 8, 460}, {47.01, 8, 480}, {47, 8, 480}, {47, 8, 460}, {47, 8, 450}}},
		"the vehicle's own return height comes first": {
			wplOf(takeOffRow, "3 16 0 0 0 0 47.01 8 30", returnRow), with(copterOptions, func(o *Options) { o.Vehicle.ReturnAltM = 70 }),
			corners{{47, 8, 450}, {47, 8, 480}, {47.01, 8, 480}, {47.01, 8, 520}, {47, 8, 520}, {47, 8, 460}, {47, 8, 450}}},
		"a landing goes down to its own height": {
			wplOf(takeOffRow, "0 21 0 0 0 0 47.01 8 400"), copterOptions,
			corners{{47, 8, 450}, {47, 8, 480}, {47.01, 8, 480}, {47.01, 8, 410}, {47.01, 8, 400}}},
		"lower ground admits a flight below home": {
			wplOf(takeOffRow, "3 16 0 0 0 0 47.01 8 -65", landRow), with(copterOptions, func(o *Options) { o.GroundAltM = new(380.0) }),
			corners{{47, 8, 450}, {47, 8, 480}, {47.01, 8, 385}, {47.01, 8, 380}}},
		"a jump to a tag repeats": {
			wplOf("3 22 0 0 0 0 0 0 5", "2 600 7 0 0 0 0 0 0", "3 16 0 0 0 0 47.001 8 5", "3 16 0 0 0 0 47.002 8 5", "2 601 7 1 0 0 0 0 0", landRow), copterOptions,
			corners{{47, 8, 450}, {47, 8, 455}, {47.001, 8, 455}, {47.002, 8, 455}, {47.001, 8, 455}, {47.002, 8, 455}, {47.002, 8, 450}}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := visits(mustRead(t, test.file, test.options)); !slices.Equal(got, test.want) {
				t.Errorf("got  %v\nwant %v", got, test.want)
			}
		})
	}
}

func TestAPlansWholeNumbersMayHaveAPoint(t *testing.T) {
	plain := planOf(2, item(cmdTakeOff, 3, 0, 47, 8, 30), item(cmdLand, 3, 0, 47.01, 8, 0))
	pointed := regexp.MustCompile(`"(command|frame|vehicleType)": ?(\d+)`).ReplaceAllString(plain, `"$1": $2.0`)
	if got, want := visits(mustRead(t, pointed, sampleOptions)), visits(mustRead(t, plain, sampleOptions)); pointed == plain || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, err := Read([]byte(strings.Replace(pointed, "22.0", "22.5", 1)), sampleOptions)
	expectMention(t, err, "22.5 is not a whole number")
}

func TestOneRouteAsGeoJSONAndAsAMissionHasTheSameCruise(t *testing.T) {
	line := visits(mustRead(t, sampleGeoJSON, sampleOptions))
	for file, options := range map[string]Options{sampleWPL: copterOptions, samplePlan: with(sampleOptions, func(o *Options) { o.DurationS = 600 })} {
		if cruise := visits(mustRead(t, file, options))[1:4]; !slices.Equal(cruise, line) {
			t.Errorf("got %v, want %v", cruise, line)
		}
	}
}

func TestWhatIsNotALineIsBookedAsTheSpaceThatItCanTakeUp(t *testing.T) {
	const north = "3 16 0 0 0 0 47.01 8 30"
	rally := strings.Replace(planOf(2, item(cmdWaypoint, 3, 0, 47.02, 8, 60), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)),
		`"mission":`, `"rallyPoints": {"points": [[47.02, 8.004, 20], [47.1, 8, 20]]}, "mission":`, 1)
	forPX4 := with(sampleOptions, func(o *Options) { o.SpeedMPS, o.DurationS = 16, 900 })
	for name, test := range map[string]struct {
		file            string
		options         Options
		inside, outside [3]float64
	}{
		"the way to the nearest rally point": {rally, sampleOptions, [3]float64{47.02, 8.002, 510}, [3]float64{47.05, 8, 510}},
		"the descent at a rally point":       {rally, sampleOptions, [3]float64{47.02, 8.004, 455}, [3]float64{47.02, 8.002, 455}},
		"a multirotor's circle": {wplOf(takeOffRow, "3 18 2 0 60 0 47.01 8 30", landRow), copterOptions,
			[3]float64{47.0105, 8, 480}, [3]float64{47.011, 8, 480}},
		"a wing's circle": {wplOf(takeOffRow, "3 19 60 0 200 0 47.02 8 60", "3 21 0 0 0 0 47.04 8 0"), planeOptions,
			[3]float64{47.02, 8.0026, 510}, [3]float64{47.02, 8.006, 510}},
		"a payload placement": {wplOf(takeOffRow, "3 94 20 0 0 0 47.01 8 30", returnRow), copterOptions,
			[3]float64{47.01, 8, 461}, [3]float64{47.01, 8, 455}},
		"a structure scan": {planOf(2, sampleScan, item(cmdReturnToLaunch, 2, 0, 0, 0, 0)), sampleOptions,
			[3]float64{47.00335, 8.0015, 539}, [3]float64{47.0036, 8.0005, 500}},
		"a landing pattern's circle": {planOf(1, item(cmdTakeOff, 3, 15, 47.006, 8, 50), sampleLanding), forPX4,
			[3]float64{47.009, 8.01, 490}, [3]float64{47.012, 8.01, 490}},
		"a landing sequence that a return may take": {
			planOf(20, item(cmdVTOLTakeOff, 3, 0, 47.01, 8, 60), item(cmdReturnToLaunch, 2, 0, 0, 0, 0), item(cmdLandStart, 2, 0, 0, 0, 0),
				item(cmdWaypoint, 3, 0, 47.01, 8.02, 60), item(cmdVTOLLand, 3, 0, 47, 8.02, 0)), forPX4,
			[3]float64{47.005, 8.02, 510}, [3]float64{47.005, 8.012, 510}},
		"the return from anywhere on an endless circuit": {
			wplOf(takeOffRow, north, "3 16 0 0 0 0 47.01 8.01 30", "2 177 2 -1 0 0 0 0 0"), copterOptions,
			[3]float64{47.005, 8.003, 480}, [3]float64{47.002, 8.008, 480}},
		"a landing where the mission ends in the air": {wplOf(takeOffRow, north), copterOptions, [3]float64{47.01, 8, 452}, [3]float64{47.005, 8, 452}},
		"a parachute's drift":                         {wplOf(takeOffRow, north, "2 208 2 0 0 0 0 0 0"), copterOptions, [3]float64{47.011, 8, 460}, [3]float64{47.013, 8, 460}},
		"a launch in any direction":                   {wplOf(takeOffRow, north, "3 21 0 0 0 0 47.02 8 0"), planeOptions, [3]float64{46.998, 8, 470}, [3]float64{46.99, 8, 470}},
		"a launch in a given direction": {wplOf(takeOffRow, north, "3 21 0 0 0 0 47.02 8 0"), with(planeOptions, func(o *Options) { o.TakeOffHeadingDeg = new(90.0) }),
			[3]float64{47, 8.003, 470}, [3]float64{46.998, 8, 470}},
	} {
		t.Run(name, func(t *testing.T) {
			reading := mustRead(t, test.file, test.options)
			if in, out := test.inside, test.outside; !volumeHolds(reading, in[0], in[1], in[2]) || volumeHolds(reading, out[0], out[1], out[2]) {
				t.Errorf("%v should be booked, and %v not", in, out)
			}
			if _, err := flight.PrismsOf(reading.Volumes); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestUncertaintyGrowsAlongARouteAndInWind(t *testing.T) {
	file := wplOf(takeOffRow, "2 178 1 12 -1 0 0 0 0", "3 16 0 0 0 0 47.01 8 30", "3 16 0 0 0 0 47.03 8 30", landRow)
	calm := mustRead(t, file, copterOptions).Waypoints
	if !slices.IsSortedFunc(calm, func(a, b flight.Waypoint) int { return int(a.TimeUncertaintyS - b.TimeUncertaintyS) }) ||
		calm[len(calm)-1].TimeUncertaintyS < 2*calm[0].TimeUncertaintyS {
		t.Errorf("got %v", calm)
	}
	arrival := func(fromDeg float64) float64 {
		line := mustRead(t, file, with(copterOptions, func(o *Options) { o.WindKn, o.WindFromDeg = 16, fromDeg })).Waypoints
		return line[3].Time.Sub(calm[3].Time).Seconds()
	}
	if head, tail := arrival(0), arrival(180); head < 100 || tail != 0 {
		t.Errorf("a head wind makes it %.0f s later, and a tail wind %.0f s", head, tail)
	}
}

func TestAHeightAboveTheTerrainFollowsIt(t *testing.T) {
	ridge := func(lat, _ float64) (float64, bool) { return 450 + 100*max(0, 1-math.Abs(lat-47.01)/0.005), true }
	reading := mustRead(t, wplOf(takeOffRow, "10 16 0 0 0 0 47.02 8 30", landRow), with(copterOptions, func(o *Options) { o.Ground = ridge }))
	cruise := reading.Waypoints[1 : len(reading.Waypoints)-2]
	for _, w := range cruise {
		if groundM, _ := ridge(w.Lat, w.Lon); math.Abs(w.AltM-groundM-30) > 0.1 {
			t.Errorf("%v is not 30 m above the ground", w)
		}
	}
	if !slices.ContainsFunc(cruise, func(w flight.Waypoint) bool { return w.AltM > 578 }) {
		t.Errorf("%v misses the crest", cruise)
	}
}

func TestWhatAMissionDoesNotSayIsAskedForByName(t *testing.T) {
	hop := []string{item(cmdTakeOff, 3, 0, 47, 8, 30), item(cmdLand, 3, 0, 47.01, 8, 0)}
	level := func(float64, float64) (float64, bool) { return 405, true }
	for _, test := range []struct {
		file    string
		options Options
		want    string
	}{
		{sampleWPL, Options{}, "[airframe autopilot speed duration]"},
		// The vehicle never receives the speeds in a plan's header.
		{planOf(2, hop...), Options{}, "[speed]"},
		{strings.Replace(planOf(2, hop...), "450]", "0]", 1), sampleOptions, "[home_alt]"},
		{planOf(2, hop...), with(sampleOptions, func(o *Options) { o.Ground = level }), "[home_alt]"},
		{strings.Replace(planOf(2, hop...), "450]", "395]", 1), with(sampleOptions, func(o *Options) { o.Ground = level }), "[home_alt]"},
		{planOf(2, hop...), with(sampleOptions, func(o *Options) { o.Ground, o.HomeAltM = level, new(450.0) }), "[ground_alt]"},
		{strings.Replace(sampleWPL, "47\t8\t450", "0\t0\t0", 1), copterOptions, "[home home_alt]"},
		{planOf(1, item(cmdTakeOff, 3, 0, 47.01, 8, 50), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)), sampleOptions, "[duration]"},
		{planOf(2, hop[0], item(cmdLoiterUnlimited, 3, 0, 47.01, 8, 30), hop[1]), sampleOptions, "[duration]"},
	} {
		expectMention(t, needsOf(t, test.file, test.options), test.want)
	}
	expectMention(t, mustRead(t, planOf(2, hop...), sampleOptions).Notes, "must not be flown unless the vehicle's own is 10 m/s")
	mustRead(t, planOf(2, hop...), Options{Vehicle: flight.Profile{CruiseSpeedMPS: 7}})
}

func TestMissionsThatCannotBePlacedAreRefusedWithTheItemAndTheCause(t *testing.T) {
	const first = "3 16 0 0 0 0 47 8 30"
	for _, test := range []struct{ file, want string }{
		{wplOf(first, "10 16 0 0 0 0 47.01 8 30"), "row 2 (line 4): its height is above the terrain"},
		{strings.Replace(wplOf("0 16 0 0 0 0 47.01 8 100", "0 21 0 0 0 0 47.001 8 100"), "450", "584", 1), "row 1 (line 3): at 100 m AMSL it is 484 m below"},
		{wplOf(first, "2 177 9 1 0 0 0 0 0"), "item 9, which does not exist"},
		{wplOf(first, "2 177 1 1e9 0 0 0 0 0"), "unrolls to more than"},
		{wplOf(first, "3 31010 0 0 0 0 47.01 8 30"), "its effect on the path is unknown"},
		{wplOf(first, "3 92 1 0 0 0 0 0 0"), "another computer"},
		{wplOf(first, "1 16 0 0 0 0 10 10 -30"), "frame 1 gives no position"},
		{wplOf(first, "3 16 0 0 0 0 97 8 30"), "row 2 (line 4): latitude 97"},
		{wplOf(first, "3 16 0 0 0 47 8 30"), "line 4: it has 11 columns"},
		{wplOf(first, "2 93 1e7 0 0 0 0 0 0"), "may last more than 48 hours"},
		{"QGC WPL 120\n", "only version 110"},
		{planOf(2, item(530, 2, 0, 0, 0, 0), `{"type": "ComplexItem", "complexItemType": "survey"}`), "item 2: the survey pattern holds no waypoints"},
		{planOf(10), "rover"},
		{planOf(2), "no points"},
	} {
		_, err := Read([]byte(test.file), copterOptions)
		expectMention(t, err, test.want)
	}
	_, err := Read([]byte(sampleWPL), with(copterOptions, func(o *Options) { o.WindKn = 30 }))
	expectMention(t, err, "cannot hold a wind of 30 kn")
}
