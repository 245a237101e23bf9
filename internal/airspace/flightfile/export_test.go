package flightfile

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// movedByGeoid turns heights above sea level into W84 ones, or with a sign of -1 back again.
func movedByGeoid(waypoints []flight.Waypoint, sign float64) []flight.Waypoint {
	moved := slices.Clone(waypoints)
	for i, w := range moved {
		moved[i].AltM = flight.Round(w.AltM+sign*geoid.OffsetM(w.Lat, w.Lon), 3)
	}
	return moved
}

// bookingOf books a file as it was read.
func bookingOf(file string, options Options, reading Reading) Booking {
	booking := Booking{
		Name: "test", Waypoints: reading.Waypoints, Volumes: reading.Volumes, TimeUncertaintyS: 5,
		FiledDeparture: reading.Waypoints[0].Time, File: []byte(file), Options: options,
	}
	if reading.Datum == geofile.AMSL {
		booking.Waypoints = movedByGeoid(reading.Waypoints, 1)
	}
	return booking
}

// The default policy's maneuvers.
const climb, hold, bypass = "MANEUVER-03", "MANEUVER-07", "MANEUVER-11"

// maneuvered books a file with the planner's own maneuver around a share of the way through the flight.
func maneuvered(t *testing.T, file string, options Options, id string, share float64) (Booking, []flight.Volume) {
	t.Helper()
	reading := mustRead(t, file, options)
	booking, path := bookingOf(file, options, reading), flight.PathThrough(reading.Waypoints)
	atMS := path.StartMS() + int64(share*float64(path.EndMS()-path.StartMS()))
	m, _ := policy.Default().Maneuver(id)
	filed := maneuver.Route{Waypoints: booking.Waypoints, Volumes: reading.Volumes, Vehicle: flight.Vehicle{Profile: reading.Vehicle}}
	placed := maneuver.Placements(filed, m, policy.Default(), []rules.Window{{FromMS: atMS, ToMS: atMS + 5000}})[0]
	if placed.DelayS > policy.Default().MaxDelayS {
		// The rules would refuse it.
		return booking, reading.Volumes
	}
	booking.Waypoints, booking.Volumes, booking.Changes = placed.Waypoints, placed.Volumes, placed.Changes
	booking = fitted(booking)
	return booking, booking.Volumes
}

// fitted widens a booking as a commit does. One that cannot be fitted is left for Export to refuse.
func fitted(booking Booking) Booking {
	if wider, err := Fit(booking); err == nil {
		return wider
	}
	return booking
}

func latestLanding(line []flight.Waypoint) time.Time {
	last := line[len(line)-1]
	return last.Time.Add(time.Duration(last.TimeUncertaintyS * float64(time.Second)))
}

func TestAnExportAtItsSlowestLandsWithinItsBooking(t *testing.T) {
	file := wplOf(takeOffRow, "3 16 0 0 0 0 47.02 8 60", "2 20 0 0 0 0 0 0 0")
	booking, _ := maneuvered(t, file, copterOptions, climb, 0.7)
	again := mustRead(t, mustExport(t, booking, ""), copterOptions)
	filed := mustRead(t, file, copterOptions).Waypoints
	if late := latestLanding(again.Waypoints).Sub(latestLanding(filed)); late < 5*time.Second {
		t.Fatalf("the climb adds only %s at the worst, so nothing is tested", late)
	}
	if late := latestLanding(again.Waypoints).Sub(latestLanding(booking.Waypoints)); late > time.Second {
		t.Errorf("the export may land %s after its booking ends", late)
	}
	for i := range booking.Waypoints {
		booking.Waypoints[i].TimeUncertaintyS = min(booking.Waypoints[i].TimeUncertaintyS, filed[len(filed)-1].TimeUncertaintyS)
	}
	_, err := Export(booking, "")
	expectMention(t, err, "may run earlier, later or wider than is booked")
}

func TestAnExportsVolumesAndAllowancesMustBeBooked(t *testing.T) {
	file := wplOf("3 22 0 0 0 0 0 0 60", "3 16 0 0 0 0 47.01 8 60", "3 82 0 0 0 0 47.012 8.001 60", "3 18 2 0 40 0 47.02 8.005 60", landRow)
	for name, narrow := range map[string]func(*Booking){
		"no volumes": func(b *Booking) { b.Volumes = nil },
		"a late one": func(b *Booking) { b.Volumes = flight.DelayedVolumes(b.Volumes, 3*time.Minute) },
		"a low one":  func(b *Booking) { *b.Volumes[0].Volume.AltitudeUpper.Value -= 0.8 },
		"a small one": func(b *Booking) {
			circle := slices.IndexFunc(b.Volumes, func(v flight.Volume) bool { return v.Volume.OutlineCircle != nil })
			b.Volumes[circle].Volume.OutlineCircle.Radius.Value -= 2
		},
		"no allowances": func(b *Booking) {
			for i := range b.Waypoints {
				b.Waypoints[i].HorizontalAllowanceM = 0
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			booking := bookingOf(file, copterOptions, mustRead(t, file, copterOptions))
			mustExport(t, booking, "")
			narrow(&booking)
			_, err := Export(booking, "")
			expectMention(t, err, "booked")
			mustExport(t, fitted(booking), "")
		})
	}
}

func TestAMissionAsFiledIsExportedWithNoWiderBooking(t *testing.T) {
	for seed := range trials() {
		tr := newTrial(seed, seed%4 == 0)
		if _, err := Export(bookingOf(tr.wpl, tr.options, mustRead(t, tr.wpl, tr.options)), ""); err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, tr.wpl)
		}
	}
}

func TestAnArduCoptersFenceHasACeiling(t *testing.T) {
	for heightM, wantM := range map[float64]float64{60: 95, 110: 111} {
		file := strings.Replace(planOf(2, item(cmdTakeOff, 3, 0, 47, 8, heightM), item(cmdLand, 3, 0, 47.01, 8, 0)),
			`"mission":`, `"geoFence": {"circles": [{"inclusion": true, "circle": {"center": [47, 8], "radius": 3000}}]}, "mission":`, 1)
		reading := mustRead(t, file, copterOptions)
		homeM := movedByGeoid(reading.Waypoints, 1)[0].AltM
		if got := reading.Fence[0].CeilingM; got == nil || math.Abs(*got-homeM-wantM) > 1 {
			t.Errorf("a mission at %g m above home, which is at %g m, has the fence %+v", heightM, homeM, reading.Fence)
		}
		if px4 := mustRead(t, file, with(copterOptions, func(o *Options) { o.Vehicle.Autopilot = flight.PX4 })); px4.Fence[0].CeilingM != nil {
			t.Error("PX4's fence has no ceiling by default")
		}
	}
}

func TestAFencesCeilingAllowsForTheErrorOfHeightsThatAreNotAboveHome(t *testing.T) {
	options := with(copterOptions, func(o *Options) {
		o.TerrainErrorM, o.Ground = 5, func(float64, float64) (float64, bool) { return 450, true }
	})
	const aboveSea, aboveHome, aboveGround = 0, 3, 10
	for _, c := range []struct {
		frame          int
		heightM, wantM float64
	}{{aboveHome, 60, 95}, {aboveHome, 98, 99}, {aboveGround, 60, 90}, {aboveSea, 510, 90}, {aboveGround, 98, 95}, {aboveSea, 553, 95}, {aboveSea, 560, 111}} {
		file := strings.Replace(planOf(2, item(cmdTakeOff, 3, 0, 47, 8, 30), item(cmdWaypoint, c.frame, 0, 47.01, 8, c.heightM), item(cmdLand, 3, 0, 47.01, 8, 0)),
			`"mission":`, `"geoFence": {"circles": [{"inclusion": true, "circle": {"center": [47, 8], "radius": 3000}}]}, "mission":`, 1)
		reading := mustRead(t, file, options)
		if gotM := *reading.Fence[0].CeilingM - movedByGeoid(reading.Waypoints, 1)[0].AltM; math.Abs(gotM-c.wantM) > 1 {
			t.Errorf("%+v has a ceiling %.1f m above home", c, gotM)
		}
	}
}

func mustExport(t *testing.T, booking Booking, format string) string {
	t.Helper()
	file, err := Export(booking, format)
	if err != nil {
		t.Fatal(err)
	}
	return string(file.Content)
}

func TestSimulatedFlightsOfExportsStayInsideTheirBookings(t *testing.T) {
	exported := 0
	for seed := range trials() {
		tr, id := newTrial(seed, seed%4 == 0), []string{climb, bypass, hold}[seed%3]
		booking, volumes := maneuvered(t, tr.wpl, tr.options, id, tr.vehicle.between(0.05, 0.7))
		if len(booking.Changes) == 0 || tr.vehicle.isWing && id == hold {
			continue
		}
		file, err := Export(booking, "")
		if err != nil {
			t.Errorf("seed %d, %s: %v\n%s", seed, id, err, tr.wpl)
			continue
		}
		exported++
		if tr.vehicle.calledHomeS > 0 {
			// The duration counts from departure, plus the maneuver's delay.
			last := booking.Waypoints[len(booking.Waypoints)-1]
			filed := mustRead(t, tr.wpl, tr.options).Waypoints
			tr.vehicle.calledHomeS += last.Time.Sub(filed[len(filed)-1].Time).Seconds()
		}
		if stray := tr.strayPoint(string(file.Content), movedByGeoid(booking.Waypoints, -1), volumes); stray != "" {
			t.Errorf("seed %d, %s: %s\n%s\n%s", seed, id, stray, tr.wpl, file.Content)
		}
	}
	if exported < int(trials())/5 {
		t.Errorf("only %d missions had room for a maneuver", exported)
	}
}

// deliveryPlan lands, lets go of a parcel and flies home, inside a fence.
var deliveryPlan = strings.Replace(planOf(13,
	item(cmdTakeOff, 3, 0, 47, 8, 60), item(206, 2, 25, 0, 0, 0), item(cmdWaypoint, 0, 0, 47.01, 8, 510), item(cmdLand, 3, 0, 47.01, 8, 0),
	item(211, 2, 1, 0, 0, 0), item(cmdDelay, 2, 20, 0, 0, 0), item(cmdTakeOff, 3, 0, 47.01, 8, 60),
	`{"type": "ComplexItem", "complexItemType": "survey", "angle": 12, "TransectStyleComplexItem": {"Items": [`+
		item(cmdWaypoint, 3, 0, 47.01, 8.01, 60)+`,`+item(cmdWaypoint, 3, 0, 47, 8.01, 60)+`]}}`,
	item(cmdReturnToLaunch, 2, 0, 0, 0, 0)),
	`"mission":`, `"own": 1.50, "geoFence": {"circles": [{"inclusion": true, "circle": {"center": [47, 8], "radius": 3000}}]}, "mission":`, 1)

func commandsOf(t *testing.T, file string) (commands []string) {
	t.Helper()
	doc, err := parse([]byte(file), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range doc.rows {
		commands = append(commands, fmt.Sprintf("%d/%d", r.command, r.frame))
	}
	return commands
}

func TestAnExportIsTheSameJob(t *testing.T) {
	booking, _ := maneuvered(t, deliveryPlan, sampleOptions, climb, 0.08)
	plan := mustExport(t, booking, "")
	// The speed that was given for the vehicle, and three waypoints in the frame of the one that they lead to.
	want := "[22/3 206/2 178/2 16/0 16/0 16/0 16/0 21/3 211/2 93/2 22/3 16/3 16/3 20/2]"
	expectMention(t, commandsOf(t, plan), want)
	expectMention(t, commandsOf(t, mustExport(t, booking, "wpl")), want)
	for _, kept := range []string{`"own": 1.50`, `"radius": 3000`, `"vehicleType": 13`, `"angle": 12`} {
		expectMention(t, plan, kept)
	}
	again := mustRead(t, plan, Options{Depart: departure})
	if !slices.ContainsFunc(again.Waypoints, func(w flight.Waypoint) bool { return math.Abs(w.AltM-548) < 0.1 }) || len(again.Fence) != 1 {
		t.Errorf("the climb or the fence is missing from %v", again)
	}
}

func TestAManeuverInASurveyWritesItOutAsWaypoints(t *testing.T) {
	booking, _ := maneuvered(t, deliveryPlan, sampleOptions, bypass, 0.62)
	plan := mustExport(t, booking, "")
	if strings.Contains(plan, "ComplexItem") || strings.Count(plan, "47.01,") < 4 {
		t.Errorf("the survey's waypoints are not simple items in %s", plan)
	}
}

func TestJumpsSurviveUnlessAManeuverIsOnOnePass(t *testing.T) {
	file := wplOf("3 22 0 0 0 0 0 0 60", "3 16 0 0 0 0 47.02 8 60", "3 16 0 0 0 0 47.02 8.01 60", "3 16 0 0 0 0 47.03 8.01 60",
		"2 177 3 1 0 0 0 0 0", "3 21 0 0 0 0 0 0 0")
	before, _ := maneuvered(t, file, copterOptions, climb, 0.15)
	expectMention(t, mustExport(t, before, ""), "\n8\t0\t3\t16\t0\t0\t0\t0\t47.02\t8.01\t60\t1\n9\t0\t3\t16\t0\t0\t0\t0\t47.03\t8.01\t60\t1\n10\t0\t2\t177\t8\t1\t")
	faster := wplOf(takeOffRow, "3 16 0 0 0 0 47.02 8 60", "2 178 1 4 -1 0 0 0 0", "3 16 0 0 0 0 47.03 8 60", "2 177 2 1 0 0 0 0 0", landRow)
	// The vehicle's own speed is stated in row 2, and the second pass must not go back to it.
	expectMention(t, mustExport(t, bookingOf(faster, copterOptions, mustRead(t, faster, copterOptions)), ""), "\t177\t3\t1\t")
	within, _ := maneuvered(t, file, copterOptions, climb, 0.5)
	if unrolled := mustExport(t, within, ""); strings.Contains(unrolled, "\t177\t") || strings.Count(unrolled, "47.03\t8.01") != 2 {
		t.Errorf("both passes should be written out in\n%s", unrolled)
	}
}

func TestAReturnThatMayGoToARallyPointIsNotPutOffByWaypoints(t *testing.T) {
	file := strings.Replace(planOf(2, item(cmdTakeOff, 3, 0, 47, 8, 60), item(cmdWaypoint, 3, 0, 47.02, 8, 60), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)),
		`"mission":`, `"rallyPoints": {"points": [[47.02, 8.004, 20]]}, "mission":`, 1)
	for _, id := range []string{climb, hold, bypass} {
		booking, _ := maneuvered(t, file, sampleOptions, id, 0.85)
		doc, _ := parse([]byte(mustExport(t, booking, "")), Options{})
		if last := doc.rows[len(doc.rows)-2]; last.params[4] != 47.02 {
			t.Errorf("%s has the return start from %v", id, last.params)
		}
	}
}

func TestAWingIsAskedOnlyForAClimbThatItIsSureToMake(t *testing.T) {
	file := wplOf("3 84 0 0 0 0 0 0 60", "3 16 0 0 0 0 47.06 8 60", "3 85 0 0 0 0 47.08 8 0")
	options := with(planeOptions, func(o *Options) { o.Vehicle.Airframe = flight.VTOL })
	booking, volumes := maneuvered(t, file, options, climb, 0.4)
	// A slope that a wing may not manage is booked as a volume.
	if again := mustRead(t, mustExport(t, booking, ""), options); len(booking.Changes) == 0 || len(again.Volumes) != len(volumes) {
		t.Errorf("with %d changes, the export has %d volumes and its booking %d", len(booking.Changes), len(again.Volumes), len(volumes))
	}
}

func TestAFileThatWouldLeaveItsBookingIsNotExported(t *testing.T) {
	booking, _ := maneuvered(t, deliveryPlan, sampleOptions, climb, 0.08)
	booking.Changes = nil
	_, err := Export(booking, "")
	expectMention(t, err, "it would be outside the booking")
}

func TestRoutesAreExportedInTheirOwnFormatWithTheBookedTimes(t *testing.T) {
	for _, test := range []struct{ file, kept string }{
		{strings.Replace(sampleGeoJSON, `"name"`, `"client": "Acme", "name"`, 1), `"client": "Acme"`},
		{sampleKML, "<name>Loop</name>"},
		{sampleGPX, "<name>Loop</name>"},
		{"site;lat;lon;alt\ngate;47;8;500\npier;47.01;8;500\n\"a;b\";47.01;8.01;520\n", `Z;"a;b"`},
	} {
		booking, _ := maneuvered(t, test.file, sampleOptions, bypass, 0.3)
		exported := mustExport(t, booking, "")
		expectMention(t, exported, test.kept)
		options := Options{}
		if test.file == sampleGPX {
			options.Datum = geofile.AMSL
		}
		again := mustRead(t, exported, options)
		var want []spot
		for _, w := range booking.Waypoints {
			want = append(want, spot{w.Lat, w.Lon, w.AltM, w.Time.Sub(departure).Seconds()})
		}
		expectPath(t, Reading{Waypoints: bookingOf(exported, options, again).Waypoints}, want)
		if original := mustRead(t, test.file, sampleOptions); again.Format != original.Format || len(want) <= len(original.Waypoints) {
			t.Errorf("a %s file came back as %s, with %d points", original.Format, again.Format, len(want))
		}
	}
}

func TestABareLineFromTheGroundExportsWithTakeOffAndLanding(t *testing.T) {
	file := "lat,lon,alt_w84,t\n47,8,500,0\n47,8,530,15\n47.01,8,530,120\n47.01,8,530,130\n47.01,8,500,160\n"
	booking := bookingOf(file, Options{}, mustRead(t, file, Options{Depart: departure}))
	booking.GroundAltM = new(500.0)
	booking = forMission(t, booking)
	expectMention(t, commandsOf(t, mustExport(t, booking, "qgc")), "[178/2 22/0 178/2 16/0 93/2 178/2 21/0]")
	booking.Vehicle.Airframe = flight.FixedWing
	_, err := Export(booking, "qgc")
	expectMention(t, err, "cruises on wings")
}

func TestARouteInAKMZComesBackInOne(t *testing.T) {
	kmz := kmzOf(t, "doc.kml", sampleKML)
	booking, _ := maneuvered(t, kmz, sampleOptions, bypass, 0.3)
	file, err := Export(booking, "")
	if err != nil || file.Extension != ".kmz" || !geofile.IsZip(file.Content) {
		t.Fatalf("got a %s file: %v", file.Extension, err)
	}
	if again := mustRead(t, string(file.Content), Options{}); len(again.Waypoints) != len(booking.Waypoints) {
		t.Errorf("got %v", again.Waypoints)
	}
	expectMention(t, mustExport(t, booking, "kml"), "<name>Loop</name>")
}

// pymavlinkProgram loads a WPL file or a plan's simple items, packs each as the vehicle would get it,
// and prints what it then unpacks.
const pymavlinkProgram = `
import json, sys
from pymavlink import mavwp
from pymavlink.dialects.v20 import ardupilotmega as mavlink

loader = mavwp.MAVWPLoader()
if sys.argv[1].endswith(".plan"):
    mission = json.load(open(sys.argv[1]))["mission"]
    loader.add_latlonalt(*mission["plannedHomePosition"])
    for entry in mission["items"]:
        for item in entry.get("TransectStyleComplexItem", {"Items": [entry]})["Items"]:
            params = [float("nan") if p is None else p for p in item["params"]]
            loader.add(mavlink.MAVLink_mission_item_message(0, 0, 0, item["frame"], item["command"], 0, 1, *params))
else:
    loader.load(sys.argv[1])
link = mavlink.MAVLink(None)
items = [link.decode(bytearray(loader.wp(i).pack(link))) for i in range(1, loader.count())]
assert all(item.command in mavlink.enums["MAV_CMD"] for item in items)
print(json.dumps([[item.command, item.frame, item.x, item.y, item.z] for item in items]))
`

func TestPymavlinkLoadsEveryMAVLinkExport(t *testing.T) {
	python := os.Getenv("FLEETLINE_TEST_PYMAVLINK")
	if python == "" {
		t.Skip("`make test-pymavlink` installs pymavlink and runs this")
	}
	circuit := wplOf("3 22 0 0 0 0 0 0 60", "3 16 0 0 0 0 47.02 8 60", "3 82 0 0 0 0 47.02 8.01 60", "3 16 0 0 0 0 47.03 8.01 60", "2 177 3 -1 0 0 0 0 0")
	for file, options := range map[string]Options{deliveryPlan: sampleOptions, circuit: copterOptions, sampleKML: sampleOptions} {
		for format, name := range map[string]string{"wpl": "flown.waypoints", "qgc": "flown.plan"} {
			booking, _ := maneuvered(t, file, options, hold, 0.1)
			if file == sampleKML {
				groundM := aboveSeaM(booking.Waypoints[0]) - 50
				booking.Options.Ground = func(float64, float64) (float64, bool) { return groundM, true }
				booking = forMission(t, booking)
			}
			exported, path := mustExport(t, booking, format), filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, []byte(exported), 0o600); err != nil {
				t.Fatal(err)
			}
			printed, err := exec.CommandContext(t.Context(), python, "-c", pymavlinkProgram, path).CombinedOutput()
			var loaded [][5]float64
			if err != nil || json.Unmarshal(printed, &loaded) != nil {
				t.Fatalf("%v: %s", err, printed)
			}
			doc, _ := parse([]byte(exported), Options{})
			// The message holds 32-bit numbers.
			agree := func(r row, item [5]float64) bool {
				return item == [5]float64{float64(r.command), float64(r.frame), float64(float32(r.params[4])), float64(float32(r.params[5])), float64(float32(r.params[6]))}
			}
			if len(loaded) < 5 || !slices.EqualFunc(doc.rows, loaded, agree) {
				t.Errorf("pymavlink read %v from\n%s", loaded, exported)
			}
		}
	}
}
