package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

var errOnWings = errors.New("a bare line can be written only as a multirotor's mission, and this vehicle cruises on wings: " +
	"make the mission in a ground station, and plan that")

// asMission writes the line as a multirotor's mission, if that stays inside the booking.
func (b Booking) asMission(format geofile.Format, source document) ([]byte, error) {
	if b.Vehicle.CruisesOnWings() {
		return nil, errOnWings
	}
	if err := b.checkHoldsItsMission(); err != nil {
		again := "cancel it and plan it again"
		switch {
		case !b.DivertedAt.IsZero():
			again = "divert it again"
		case b.Extended && source.mission == nil && b.takesOffButDoesNotLand():
			return nil, errors.New("the extension ends in the air, so its mission's landing is not booked: extend it again, with a line from there down to the ground")
		case b.InFlight:
			again = "divert it"
		case source.mission != nil || b.Extended:
			again = "export it as GeoJSON, cancel it and plan that"
		}
		return nil, fmt.Errorf("%w; %s with --for-mission (over HTTP, for_mission), which books all that its mission needs", err, again)
	}
	mission, err := b.lineMission()
	if err != nil {
		return nil, err
	}
	items := make([]flightmodel.Revised, len(mission.Items))
	for i, item := range mission.Items {
		items[i] = flightmodel.Revised{Item: item, Original: flightmodel.Added}
	}
	home, rows := homeRow(mission), reviseRows(nil, items, "")
	if format == geofile.FormatWPL {
		return writeWPL(home, rows)
	}
	return newPlan(home, rows, flight.Profile{Airframe: flight.Multirotor, Autopilot: b.Vehicle.Autopilot})
}

func (b Booking) takesOffButDoesNotLand() bool {
	points := b.linePoints()
	return standsAt(points, 0) && !standsAt(points, len(points)-1)
}

// checkHoldsItsMission names first whatever would stop the line from being booked for its mission.
func (b Booking) checkHoldsItsMission() error {
	whole, err := b.FromGroundToGround()
	if err != nil {
		return err
	}
	fitted, err := whole.FitLine()
	switch {
	case err != nil:
		return err
	case fitted.Waypoints[0].AltM != b.Waypoints[0].AltM:
		return errors.New("the line starts in the air, so its mission's climb is not booked")
	case len(fitted.Waypoints) > len(b.Waypoints):
		return errors.New("the line ends in the air, so its mission's landing is not booked")
	}
	lackS := 0.0
	for i, w := range b.Waypoints {
		lackS = max(lackS, fitted.Waypoints[i].TimeUncertaintyS-max(w.TimeUncertaintyS, b.TimeUncertaintyS))
	}
	if lackS > 0 {
		return fmt.Errorf("the line's mission may run %.0f s earlier or later than is booked", lackS)
	}
	return nil
}

// FromGroundToGround adds a climb to a line that starts in the air, which makes the rest of it later, and a
// landing to one that ends there. A diversion needs no climb.
func (b Booking) FromGroundToGround() (Booking, error) {
	if b.Vehicle.CruisesOnWings() {
		return b, errOnWings
	}
	points := b.linePoints()
	last, takesOff := len(points)-1, b.DivertedAt.IsZero() && !standsAt(points, 0)
	if !standsAt(points, last) {
		top := b.Waypoints[len(b.Waypoints)-1]
		end, err := b.groundUnder(top, "ends")
		if err != nil {
			return b, err
		}
		if _, known := b.terrainAt(points[last].Place); !known && endsByDescending(points) {
			return b, fmt.Errorf("the line ends by descending to %s, which may be higher ground that its mission would fly into: "+
				"add the ground with `fleetline terrain fetch`, or end the line level or at the route's ground height", points[last])
		}
		end.Time = top.Time.Add(timeToCover(top.AltM-end.AltM, b.Vehicle.DescentRateMPS, flightmodel.UsualDescentMPS))
		end.TimeUncertaintyS = top.TimeUncertaintyS
		b.Waypoints = append(slices.Clip(b.Waypoints), end)
	}
	if takesOff {
		start, err := b.groundUnder(b.Waypoints[0], "starts")
		if err != nil {
			return b, err
		}
		climb := timeToCover(b.Waypoints[0].AltM-start.AltM, b.Vehicle.ClimbRateMPS, flightmodel.UsualClimbMPS)
		b.Waypoints = append([]flight.Waypoint{start}, flight.DelayedWaypoints(b.Waypoints, climb)...)
		b.Volumes = flight.DelayedVolumes(b.Volumes, climb)
	}
	return b, nil
}

// timeToCover takes the vehicle's own rate only if that is known, and slower.
func timeToCover(heightM, ownMPS, usualMPS float64) time.Duration {
	rateMPS := min(cmp.Or(ownMPS, usualMPS), usualMPS)
	return time.Duration(max(math.Ceil(heightM/rateMPS), 1)) * time.Second
}

// groundUnder gives the point below one at which the line starts or ends.
func (b Booking) groundUnder(w flight.Waypoint, does string) (flight.Waypoint, error) {
	below := flight.Waypoint{Lat: w.Lat, Lon: w.Lon, Time: w.Time}
	switch terrainM, known := b.terrainAt(flightmodel.Place{Lat: w.Lat, Lon: w.Lon}); {
	case known:
		below.AltM = flight.Round(terrainM+geoid.OffsetM(w.Lat, w.Lon), 3)
	case b.GroundAltM != nil:
		below.AltM = *b.GroundAltM
	default:
		return below, fmt.Errorf("the line %s at %.5f, %.5f, where the ground is unknown: "+
			"add it with `fleetline terrain fetch`, or for level land give --ground-alt", does, w.Lat, w.Lon)
	}
	return below, nil
}

// endsByDescending reports whether the line loses height after its last level or climbing leg.
func endsByDescending(points []linePoint) bool {
	const leastDescentM = 1
	endM := points[len(points)-1].altM
	for i := len(points) - 1; i > 0; i-- {
		from, to := points[i-1], points[i]
		if from.altM < to.altM+negligibleM && from.DistanceM(to.Place) >= negligibleM {
			break
		}
		if from.altM-endM >= leastDescentM {
			return true
		}
	}
	return false
}

// FitLine gives a line the time uncertainties that its mission needs, on the vehicle's autopilot or, if that is
// not known, on either. It fails if the line has no mission, as when it starts or ends in the air.
func (b Booking) FitLine() (Booking, error) {
	mission, err := b.lineMission()
	if err != nil {
		return b, err
	}
	autopilots := []flight.Autopilot{flight.ArduPilot, flight.PX4}
	if slices.Contains(autopilots, b.Vehicle.Autopilot) {
		autopilots = []flight.Autopilot{b.Vehicle.Autopilot}
	}
	// The file carries no profile, and the booking's may be only what its line was timed with: a cruise speed there would
	// lift the autopilot's speed limit. So the mission must fit on the autopilot's defaults too. It sets every speed,
	// so a cruise speed of 1 only stands in for an answer.
	stock := flight.Profile{Airframe: flight.Multirotor, CruiseSpeedMPS: 1, MaxSpeedMPS: b.Vehicle.MaxSpeedMPS}
	own := flight.Profile{Airframe: flight.Multirotor}.Or(b.Vehicle.Profile).Or(stock)
	conditions := b.lineConditions()
	for _, autopilot := range autopilots {
		own.Autopilot, stock.Autopilot = autopilot, autopilot
		for _, conditions.Vehicle = range slices.Compact([]flight.Profile{stock, own}) {
			flown, err := flightmodel.Fly(mission, conditions)
			if err == nil {
				b.Waypoints, err = flown.WidenToHold(b.Waypoints, b.TimeUncertaintyS)
			}
			if err != nil {
				return b, fmt.Errorf("the line cannot be flown as a mission on %s: %w", autopilot, err)
			}
		}
	}
	return b, flight.CheckWaypoints(b.Waypoints)
}

// lineConditions are those in which the line's mission is flown.
func (b Booking) lineConditions() flightmodel.Conditions {
	points := b.linePoints()
	var pads []linePoint
	for i, p := range points {
		if standsAt(points, i) {
			pads = append(pads, p)
		}
	}
	conditions := flightmodel.Conditions{
		Home: &pads[0].Place, HomeAltM: &pads[0].altM, GroundAltM: new(float64(flight.LowestAltM)),
		StartsInAir: !standsAt(points, 0), WindKn: b.Weather.WindKn, WindFromDeg: b.Weather.WindFromDeg,
		// The ground is where the line stands, which may be on a roof, unless the terrain, or else home, is a little lower.
		Ground: func(latDeg, lonDeg float64) (float64, bool) {
			i := slices.IndexFunc(pads, func(p linePoint) bool { return p.Place == flightmodel.Place{Lat: latDeg, Lon: lonDeg} })
			if i < 0 {
				return 0, false
			}
			groundM, known := b.terrainAt(pads[i].Place)
			if !known {
				groundM = pads[0].altM
			}
			if pads[i].altM-groundM < flightmodel.ToleranceM {
				return min(groundM, pads[i].altM), true
			}
			return pads[i].altM, true
		},
	}
	if b.DivertedAt.IsZero() {
		// A take-off within the route's uncertainty does not move its booking.
		spareS := max(b.TimeUncertaintyS-flightmodel.DepartureErrorS, 0)
		conditions.EarliestStartS, conditions.LatestStartS = -spareS, spareS
	} else {
		// A diversion is booked from as far back as the vehicle may be.
		behindS := max(b.DivertedAt.Sub(b.Waypoints[0].Time).Seconds(), 0)
		conditions.EarliestStartS, conditions.LatestStartS = behindS, 2*behindS
	}
	return conditions
}
