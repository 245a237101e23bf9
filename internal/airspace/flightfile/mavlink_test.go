package flightfile

import (
	"strings"
	"testing"
)

func TestMissionsAreFlownAsAnAutopilotWould(t *testing.T) {
	for name, test := range map[string]struct {
		file string
		want []spot
	}{
		"take-off, hold and return to launch at the hover speed": {
			planOf(2, item(cmdTakeOff, 3, 15, 47, 8, 50), item(cmdWaypoint, 3, 30, 47.001, 8, 50), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)),
			[]spot{{47, 8, 450, 0}, {47, 8, 500, 20}, {47.001, 8, 500, 42.2}, {47.001, 8, 500, 72.2}, {47, 8, 500, 94.5}, {47, 8, 450, 127.8}}},
		"a fixed wing slopes up and down at the cruise speed": {
			planOf(1, item(cmdTakeOff, 3, 15, 47.01, 8, 50), item(cmdLand, 3, 0, 47.02, 8, 0)),
			[]spot{{47, 8, 450, 0}, {47.01, 8, 500, 55.6}, {47.02, 8, 450, 111.2}}},
		"a VTOL climbs, cruises and descends": {
			planOf(20, item(cmdVTOLTakeOff, 3, 0, 47.01, 8, 50), item(cmdVTOLLand, 3, 0, 0, 0, 0)),
			[]spot{{47, 8, 450, 0}, {47, 8, 500, 20}, {47.01, 8, 500, 75.6}, {47.01, 8, 450, 108.9}}},
		"0,0 takes off from home and lands where the vehicle is": {
			wplOf("3 22 0 0 0 0 0 0 30", "2 178 1 20 -1 0 0 0 0", "3 16 0 0 0 nan 47,01 8 30", "3 21 0 0 0 0 0 0 100"),
			[]spot{{47, 8, 450, 0}, {47, 8, 480, 12}, {47.01, 8, 480, 67.6}, {47.01, 8, 450, 87.6}}},
		"a jump repeats": {
			wplOf("2 178 1 10 0 0 0 0 0", "3 16 0 0 0 0 47 8 30", "3 16 0 0 0 0 47.001 8 30", "2 177 2 1 0 0 0 0 0", "2 93 5 0 0 0 0 0 0"),
			[]spot{{47, 8, 480, 0}, {47.001, 8, 480, 11.1}, {47, 8, 480, 22.2}, {47.001, 8, 480, 33.4}, {47.001, 8, 480, 38.4}}},
		"row 0 is not home when it is a take-off": {
			"QGC WPL 110\n0 1 3 22 0 0 0 0 47 8 25 1\n",
			[]spot{{47, 8, 450, 0}, {47, 8, 475, 10}}},
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{Depart: departure}
			if strings.HasPrefix(name, "row 0") {
				options.HomeAltM = new(450.0)
			}
			mission := mustRead(t, test.file, options)
			expectPath(t, mission.Waypoints, test.want)
			expectMention(t, mission.PlanRequest()["ground_alt_m"], "450")
		})
	}
}

func TestAMissionWithNoTakeOffSaysWhatIsLeftOut(t *testing.T) {
	expectMention(t, mustRead(t, sampleWPL, sampleOptions).Notes, "no take-off")
}

func TestMissionsThatCannotBePlacedAreRefusedWithTheItemAndTheCause(t *testing.T) {
	const first = "3 16 0 0 0 0 47 8 30"
	for _, test := range []struct{ file, want string }{
		{wplOf(first, "10 16 0 0 0 0 47.01 8 30"), "row 2 (line 4): its height is above the terrain"},
		{strings.Replace(wplOf("0 16 0 0 0 0 47.01 8 100"), "450", "584", 1), "row 1 (line 3): at 100 m AMSL it is 484 m below"},
		{wplOf(first, "2 177 1 -1 0 0 0 0 0"), "row 2 (line 4): the jump repeats for ever"},
		{wplOf(first, "2 177 9 1 0 0 0 0 0"), "item 9, which does not exist"},
		{wplOf(first, "2 177 1 1e9 0 0 0 0 0"), "unrolls to more than"},
		{wplOf(first, "3 82 0 0 0 0 47.01 8 30"), "a spline"},
		{wplOf(first, "3 18 2 0 40 0 47.01 8 30"), "a loiter circle"},
		{wplOf(first, "3 19 20 0 40 0 47.01 8 30"), "a loiter with a radius"},
		{wplOf(first, "3 31010 0 0 0 0 47.01 8 30"), "its effect on the path is unknown"},
		{wplOf(first, "1 16 0 0 0 0 10 10 -30"), "frame 1 gives no position"},
		{wplOf(first, "3 16 0 0 0 0 0 0 30"), "has no position"},
		{wplOf(first, "3 16 0 0 0 47 8 30"), "line 4: it has 11 columns"},
		{strings.Replace(wplOf(first), "47 8 450", "0 0 0", 1), "give --home-alt"},
		{"QGC WPL 120\n", "only version 110"},
		{planOf(2, item(530, 2, 0, 0, 0, 0), `{"type": "ComplexItem", "complexItemType": "StructureScan"}`), "item 2: the StructureScan pattern holds no waypoints"},
		{planOf(2, `{"type": "ComplexItem", "TransectStyleComplexItem": {"Items": [`+item(16, 10, 0, 47, 8, 9)+`]}}`), "item 1, step 1: its height is above the terrain"},
		{planOf(1, item(cmdWaypoint, 3, 10, 47.01, 8, 50)), "holds by circling"},
		{planOf(10), "rover"},
		{planOf(2), "no points"},
	} {
		_, err := ReadMission([]byte(test.file), sampleOptions)
		expectMention(t, err, test.want)
	}
}

func TestLowerGroundAdmitsAFlightBelowHome(t *testing.T) {
	file := wplOf("3 16 0 0 0 0 47 8 30", "3 16 0 0 0 0 47.01 8 -40")
	mission := mustRead(t, file, Options{Depart: departure, SpeedMPS: 10, GroundAltM: new(380.0)})
	expectPath(t, mission.Waypoints, []spot{{47, 8, 480, 0}, {47.01, 8, 410, 111.2}})
}
