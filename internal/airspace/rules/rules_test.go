package rules

import (
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

// startMS is halfway through a time slot.
const startMS = 1_800_000_030_000

// pointAt places a point by metres east and north of 10° N 10° E, and by seconds after the start.
func pointAt(eastM, northM, altM, seconds float64) geometry.Point {
	origin := geometry.GroundAt(10, 10)
	east, north, _ := origin.Axes()
	return geometry.Point{
		Ground:   origin.Moved(east.Mul(eastM * 1000).Add(north.Mul(northM * 1000))),
		HeightMM: geometry.Millimetres(altM), TimeMS: startMS + flight.Milliseconds(seconds),
	}
}

func along(points ...geometry.Point) flight.Flight {
	return flight.Flight{Path: points, UncertaintyMS: 1000}
}

func circleAt(eastM, northM, radiusM float64) geometry.Area {
	return geometry.Area{Centre: pointAt(eastM, northM, 0, 0).Ground, RadiusMM: geometry.Millimetres(radiusM)}
}

func boxOf(westM, southM, eastM, northM float64) geometry.Area {
	area, _ := geometry.NewPolygon([]geometry.Ground{
		pointAt(westM, southM, 0, 0).Ground, pointAt(eastM, southM, 0, 0).Ground, pointAt(eastM, northM, 0, 0).Ground, pointAt(westM, northM, 0, 0).Ground,
	})
	return area
}

// cylinder reaches from 80 to 120 m.
func cylinder(area geometry.Area, fromS, toS int64) []geometry.Prism {
	return []geometry.Prism{{Area: area, LowerMM: 80_000, UpperMM: 120_000, StartMS: startMS + fromS*1000, EndMS: startMS + toS*1000}}
}

// northbound flies 1 km at 10 m/s and at 100 m, alone over ground at 40 m. It passes every rule.
func northbound() Case {
	return Case{
		Policy: policy.Default(),
		Flight: along(pointAt(0, 0, 100, 0), pointAt(0, 1000, 100, 100)),
		Terms: Terms{
			Project: "kestrel", Ground: &Ground{LowM: 40, HighM: 40}, Weather: flight.Weather{WindKn: 10},
			Vehicle:          flight.Vehicle{ID: "K-1", BatteryPct: new(50.0), BatteryPctPerMin: new(3.0)},
			FiledTopSpeedMPS: 10, FiledLowestAltM: 100,
		},
	}
}

type edit func(*Case)

func all(edits ...edit) edit {
	return func(c *Case) {
		for _, apply := range edits {
			apply(c)
		}
	}
}

func beside(f flight.Flight) edit {
	return func(c *Case) {
		c.Sky.Neighbours = append(c.Sky.Neighbours, Neighbour{RouteID: "other", Project: "orbital", VehicleID: "K-1", Flight: f})
	}
}

func overdue(c *Case)    { c.Sky.Neighbours[0].Overdue = true }
func ownProject(c *Case) { c.Sky.Neighbours[0].Project = "kestrel" }
func noGround(c *Case)   { c.Terms.Ground = nil }

// hovers puts a neighbour beside the flight's middle, which the flight passes after 50 s.
func hovers(eastM, altM, fromS, toS float64) edit {
	return beside(along(pointAt(eastM, 500, altM, fromS), pointAt(eastM, 500, altM, toS)))
}

func flies(points ...geometry.Point) edit {
	return func(c *Case) { c.Flight = along(points...) }
}

func allowing(horizontalM, verticalM int64) edit {
	return func(c *Case) {
		c.Flight.Path[1].HorizontalAllowanceMM, c.Flight.Path[1].VerticalAllowanceMM = horizontalM*1000, verticalM*1000
	}
}

func growingTo(seconds int64) edit {
	return func(c *Case) { c.Flight.Path[1].ExtraUncertaintyMS = seconds * 1000 }
}

func loiters(area geometry.Area) edit {
	return func(c *Case) { c.Flight.Prisms = cylinder(area, 40, 60) }
}

func noPath(c *Case) { c.Flight.Path = nil }

func profile(p flight.Profile) edit {
	return func(c *Case) { c.Terms.Vehicle.Profile = p }
}

func windFrom(degrees, knots float64) edit {
	return func(c *Case) { c.Terms.Weather = flight.Weather{WindKn: knots, WindFromDeg: degrees} }
}

func fenced(f flight.Fence) edit {
	return func(c *Case) { c.Terms.Fence = f }
}

// detours replaces the flight by one at a height that takes an offset over 20 s, and gives it up again.
func detours(altM, eastM, upM float64) edit {
	return func(c *Case) {
		c.Flight.Path, c.Terms.Changes, c.Terms.FiledLowestAltM = nil, nil, altM
		for i, share := range []float64{0, 1, 1, 0} {
			point := pointAt(share*eastM, 200*float64(i), altM+share*upM, 20*float64(i))
			c.Flight.Path = append(c.Flight.Path, point)
			c.Terms.Changes = append(c.Terms.Changes, flight.Change{Time: flight.Time(point.TimeMS), EastM: share * eastM, UpM: share * upM})
		}
	}
}

func holds(c *Case) {
	c.Terms.Changes = []flight.Change{{Time: flight.Time(startMS + 10_000), HoldS: 11}}
}

func structure(kind Kind, area geometry.Area, authorised ...string) edit {
	return func(c *Case) {
		c.Sky.Structures = []Structure{{ID: "S", Kind: kind, Layers: []Layer{{Prism: cylinder(area, 0, 0)[0]}}, AuthorisedProjects: authorised, Capacity: 1}}
	}
}

func usedInSlot(afterStart int64) edit {
	return func(c *Case) {
		c.Sky.CorridorUse = []CorridorUse{{CorridorID: "S", Slot: geometry.SlotOf(startMS) + afterStart, Used: 1}}
	}
}

var ruleCases = []struct {
	rule Rule
	name string
	edit edit
	want Status
}{
	{Separation, "just over the minimum to the side", hovers(30.01, 100, 0, 100), Passed},
	{Separation, "just under it", hovers(29.99, 100, 0, 100), Failed},
	{Separation, "exactly the minimum above", hovers(0, 130, 0, 100), Passed},
	{Separation, "a millimetre less", hovers(0, 129.999, 0, 100), Failed},
	{Separation, "arriving after both uncertainties", hovers(0, 100, 55.1, 100), Passed},
	{Separation, "arriving within them", hovers(0, 100, 54.9, 100), Failed},
	{Separation, "an overdue flight, at any time", all(hovers(0, 100, -900, -800), overdue), Failed},
	{Separation, "uncertainty that has grown enough by then", all(growingTo(20), hovers(0, 100, 65.5, 100)), Failed},
	{Separation, "uncertainty that grows enough only later", all(growingTo(20), hovers(0, 100, 65.7, 100)), Passed},
	{Separation, "within an allowance to the side", all(allowing(20, 0), hovers(49.9, 100, 0, 100)), Failed},
	{Separation, "beyond it", all(allowing(20, 0), hovers(50.1, 100, 0, 100)), Passed},
	{Separation, "within an allowance in height", all(allowing(0, 10), hovers(0, 139.999, 0, 100)), Failed},
	{Separation, "at its edge", all(allowing(0, 10), hovers(0, 140, 0, 100)), Passed},
	{Separation, "a path near a volume", beside(flight.Flight{Prisms: cylinder(circleAt(79, 500, 50), 0, 100)}), Failed},
	{Separation, "a path near its own loiter", all(loiters(circleAt(0, 500, 150)), hovers(179, 100, 0, 100)), Failed},
	{Separation, "a path there once the loiter is over", all(loiters(circleAt(0, 500, 150)), hovers(179, 100, 63, 100)), Passed},
	{Separation, "a volume near its loiter", all(loiters(circleAt(0, 500, 150)), beside(flight.Flight{Prisms: cylinder(boxOf(179, 400, 300, 600), 0, 100)})), Failed},
	{Separation, "volumes alone, that do not touch", all(loiters(circleAt(0, 500, 150)), noPath, beside(flight.Flight{Prisms: cylinder(boxOf(151, 400, 300, 600), 0, 100)})), Passed},

	{Geozones, "through a zone", structure(Zone, circleAt(0, 500, 50)), Failed},
	{Geozones, "through one that it is authorised for", structure(Zone, circleAt(0, 500, 50), "kestrel"), Passed},
	{Geozones, "well past one", structure(Zone, circleAt(100, 500, 50)), Passed},
	{Geozones, "its allowance in one", all(allowing(60, 0), structure(Zone, circleAt(100, 500, 50))), Failed},
	{Geozones, "its loiter in one", all(loiters(circleAt(0, 500, 60)), structure(Zone, circleAt(100, 500, 50))), Failed},

	{CorridorCapacity, "full in its minute", all(structure(Corridor, circleAt(0, 500, 50)), usedInSlot(1)), Failed},
	{CorridorCapacity, "full in another", all(structure(Corridor, circleAt(0, 500, 50)), usedInSlot(2)), Passed},
	{CorridorCapacity, "full in one that it may be late into", all(growingTo(80), structure(Corridor, circleAt(0, 950, 50)), usedInSlot(3)), Failed},
	{CorridorCapacity, "filled by an overdue flight", all(structure(Corridor, circleAt(0, 500, 50)), hovers(40, 100, -900, -800), overdue), Failed},

	{OneVehicle, "its vehicle on another route", all(hovers(5000, 100, 100, 200), ownProject), Failed},
	{OneVehicle, "afterwards", all(hovers(5000, 100, 101, 200), ownProject), Passed},
	{OneVehicle, "overdue from before", all(hovers(5000, 100, -900, -800), ownProject, overdue), Failed},
	{OneVehicle, "another operator's of the same name", hovers(5000, 100, 0, 100), Passed},

	{BatteryFloor, "exactly the floor left", func(c *Case) { c.Terms.EnergyPct = 25 }, Passed},
	{BatteryFloor, "less", func(c *Case) { c.Terms.EnergyPct = 25.1 }, Failed},
	{BatteryFloor, "no drain given", func(c *Case) { c.Terms.Vehicle.BatteryPctPerMin = nil }, NotEvaluated},
	{BatteryFloor, "too little even with no drain", func(c *Case) { c.Terms.Vehicle = flight.Vehicle{BatteryPct: new(19.0)} }, Failed},

	{Delay, "at the limit", func(c *Case) { c.Terms.DelayS = 15 }, Passed},
	{Delay, "over it", func(c *Case) { c.Terms.DelayS = 15.001 }, Failed},

	{ClimbRate, "at the limit", flies(pointAt(0, 0, 50, 0), pointAt(0, 0, 100, 10)), Passed},
	{ClimbRate, "over it, downward", flies(pointAt(0, 0, 101, 0), pointAt(0, 0, 50, 10)), Failed},
	{ClimbRate, "volumes alone", all(loiters(circleAt(0, 0, 50)), noPath), NotEvaluated},

	{Speed, "half as fast again as filed", flies(pointAt(0, 0, 100, 0), pointAt(0, 150, 100, 10)), Passed},
	{Speed, "faster", flies(pointAt(0, 0, 100, 0), pointAt(0, 151, 100, 10)), Failed},

	{Ceiling, "at it", flies(pointAt(0, 0, 100, 0), pointAt(0, 1000, 160, 100)), Passed},
	{Ceiling, "over it", flies(pointAt(0, 0, 100, 0), pointAt(0, 1000, 160.1, 100)), Failed},
	{Ceiling, "unknown ground", noGround, NotEvaluated},

	{AboveGround, "down to it", flies(pointAt(0, 0, 100, 0), pointAt(0, 0, 40, 100)), Passed},
	{AboveGround, "into it", flies(pointAt(0, 0, 100, 0), pointAt(0, 0, 39, 100)), Failed},
	{AboveGround, "unknown ground", noGround, NotEvaluated},

	{Fence, "inside a circle", fenced(flight.Fence{KeepInside: []geometry.Area{circleAt(0, 500, 501)}}), Passed},
	{Fence, "out of it", fenced(flight.Fence{KeepInside: []geometry.Area{circleAt(0, 499, 500)}}), Failed},
	{Fence, "inside only one of two", fenced(flight.Fence{KeepInside: []geometry.Area{circleAt(0, 500, 501), boxOf(-50, -50, 50, 900)}}), Failed},
	{Fence, "its allowance inside a polygon", all(allowing(49, 0), fenced(flight.Fence{KeepInside: []geometry.Area{boxOf(-50, -50, 50, 1050)}})), Passed},
	{Fence, "its allowance out of it", all(allowing(51, 0), fenced(flight.Fence{KeepInside: []geometry.Area{boxOf(-50, -99, 50, 1099)}})), Failed},
	{Fence, "its loiter out of it", all(loiters(circleAt(0, 500, 51)), fenced(flight.Fence{KeepInside: []geometry.Area{boxOf(-50, -50, 50, 1050)}})), Failed},
	{Fence, "its volume's corner out of it", all(loiters(boxOf(0, 400, 51, 600)), fenced(flight.Fence{KeepInside: []geometry.Area{boxOf(-50, -50, 50, 1050)}})), Failed},
	{Fence, "wholly outside it", fenced(flight.Fence{KeepInside: []geometry.Area{boxOf(500, 0, 600, 100)}}), Failed},
	{Fence, "through an exclusion", fenced(flight.Fence{KeepOutside: []geometry.Area{circleAt(49, 500, 50)}}), Failed},
	{Fence, "past it", fenced(flight.Fence{KeepOutside: []geometry.Area{circleAt(51, 500, 50)}}), Passed},

	{Wind, "at the policy's limit", windFrom(0, 25), Passed},
	{Wind, "over it", windFrom(0, 26), Failed},
	{Wind, "over it, in a vehicle that holds more", all(windFrom(0, 26), profile(flight.Profile{MaxWindKn: 30})), Passed},
	{Wind, "over the vehicle's own", profile(flight.Profile{MaxWindKn: 9}), Failed},
	{Wind, "a headwind that it cannot keep its speed in", all(windFrom(0, 12), profile(flight.Profile{MaxSpeedMPS: 15})), Failed},
	{Wind, "the same wind from behind", all(windFrom(180, 12), profile(flight.Profile{MaxSpeedMPS: 15})), Passed},
	{Wind, "too fast even in still air", all(windFrom(0, 0), profile(flight.Profile{MaxSpeedMPS: 9})), Failed},
	{Wind, "no weather", windFrom(0, 0), NotEvaluated},

	{Airframe, "a multirotor hovers", holds, Passed},
	{Airframe, "a fixed wing hovers", all(holds, profile(flight.Profile{Airframe: flight.FixedWing})), Failed},
	{Airframe, "a VTOL hovers in cruise", all(holds, profile(flight.Profile{Airframe: flight.VTOL})), Failed},
	{Airframe, "within its rates", all(detours(100, 0, 38), profile(flight.Profile{ClimbRateMPS: 2, DescentRateMPS: 2})), Passed},
	{Airframe, "coming down too fast", all(detours(100, 0, 38), profile(flight.Profile{ClimbRateMPS: 2, DescentRateMPS: 1.5})), Failed},

	{ManeuverHeight, "down to the floor", detours(108, 0, -38), Passed},
	{ManeuverHeight, "below it", detours(107, 0, -38), Failed},
	{ManeuverHeight, "sideways, as low as filed", detours(50, 52, 0), Passed},
	{ManeuverHeight, "lower than a low filed height", detours(60, 0, -5), Failed},
	{ManeuverHeight, "upward from a low one", detours(50, 0, 38), Passed},
	{ManeuverHeight, "sideways during a climb from the ground", all(detours(100, 52, 0), func(c *Case) { c.Flight.Path[0].HeightMM = 42_000 }), Failed},
	{ManeuverHeight, "upward over unknown ground", all(detours(100, 0, 4), noGround), Failed},
	{ManeuverHeight, "level over unknown ground", all(detours(100, 52, 0), noGround), Passed},
}

func TestEachRule(t *testing.T) {
	for _, row := range ruleCases {
		c := northbound()
		row.edit(&c)
		got := JudgeOne(row.rule, c)
		if got.Status != row.want || (got.Status == Failed && len(got.Locations) == 0) || (got.Status != Passed && got.Detail == "") {
			t.Errorf("%s, %s: got %+v, want %s", row.rule, row.name, got, row.want)
		}
	}
}

func TestEveryRulePassesAPlainFlightAndHasARowThatFailsIt(t *testing.T) {
	failing := map[Rule]bool{}
	for _, row := range ruleCases {
		failing[row.rule] = failing[row.rule] || row.want == Failed
	}
	for _, result := range Judge(northbound()).Results {
		if result.Status != Passed || !failing[result.Rule] {
			t.Errorf("the plain flight gives %+v; a row of ruleCases fails the rule: %v", result, failing[result.Rule])
		}
	}
}

func TestAnExtensionIsJudgedOnlyOnWhatIsAhead(t *testing.T) {
	c := northbound()
	all(flies(pointAt(0, 0, 100, 0), pointAt(0, 600, 100, 60), pointAt(0, 1000, 100, 100)), hovers(0, 100, 0, 100))(&c)
	for seconds, want := range map[time.Duration]Status{61: Failed, 62: Passed} {
		c.Terms.ProvedFrom = flight.Time(startMS).Add(seconds * time.Second)
		if got := JudgeOne(Separation, c).Status; got != want {
			t.Errorf("from %d s on: %s", seconds, got)
		}
	}
}

func TestTheEarliestDepartureIsTheFirstClearSecond(t *testing.T) {
	c := northbound()
	hovers(0, 100, 0, 100.5)(&c)
	// It is within 30 m from 47 s on, and the two uncertainties add 2 s.
	if delayMS, found := FirstClearDelay(c, 0, 600_000); !found || delayMS != 56_000 {
		t.Errorf("got %v, %v", delayMS, found)
	}
	overdue(&c)
	if _, found := FirstClearDelay(c, 0, 600_000); found {
		t.Error("waiting cleared an overdue flight")
	}
}

func TestALoiterThatIsInTheWayIsAnObstruction(t *testing.T) {
	c := northbound()
	all(loiters(circleAt(0, 500, 150)), hovers(170, 100, 0, 100))(&c)
	if got := Judge(c).Obstructions(c.Flight); !slices.Equal(got, []Window{{startMS + 40_000, startMS + 60_000}}) {
		t.Errorf("got %v", got)
	}
}

func TestTheCatalogueListsEachRulesVersionsInOrder(t *testing.T) {
	latest := map[Rule]Definition{}
	for _, definition := range All {
		before := latest[definition.Rule]
		if definition.Version != before.Version+1 || definition.Format < before.Format {
			t.Errorf("version %d of %s follows version %d", definition.Version, definition.Rule, before.Version)
		}
		latest[definition.Rule] = definition
	}
}
