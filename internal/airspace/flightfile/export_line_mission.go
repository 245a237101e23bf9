package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

const (
	// liftM is how far above a point on the ground its waypoint is put, which keeps it inside the booking.
	liftM = flightmodel.ToleranceM - 1
	// liftOffMPS is the climb to that height.
	liftOffMPS = 2
	// Autopilots come down the last slowLandingM at about landingMPS.
	slowLandingM, landingMPS = 10, 0.6
	// leastGradient, about 3°, tells a take-off or a landing from a run along the ground.
	leastGradient = 0.05
)

// linePoint is a booked waypoint, with its height above sea level.
type linePoint struct {
	flightmodel.Place
	altM float64
	// legS is the time since the point before.
	legS, uncertaintyS float64
	// groundM is NaN where the ground is unknown.
	groundM  float64
	onGround bool
}

// linePoints places the line over the terrain or, where there is none, over the route's own ground.
func (b Booking) linePoints() []linePoint {
	// Terrain data may follow treetops, or miss the roof that the route gives as its ground.
	const statedErrorM, roofM = 1, 20
	statedM := math.NaN()
	if b.GroundAltM != nil {
		statedM = aboveSeaM(b.Waypoints[0]) - b.Waypoints[0].AltM + *b.GroundAltM
	}
	points := make([]linePoint, len(b.Waypoints))
	for i, w := range b.Waypoints {
		p := linePoint{
			Place: flightmodel.Place{Lat: w.Lat, Lon: w.Lon}, altM: aboveSeaM(w), groundM: statedM,
			legS: w.Time.Sub(b.Waypoints[max(i-1, 0)].Time).Seconds(), uncertaintyS: max(w.TimeUncertaintyS, b.TimeUncertaintyS),
		}
		p.onGround = p.altM-statedM < statedErrorM
		if b.Options.Ground != nil {
			if terrainM, known := b.Options.Ground(w.Lat, w.Lon); known {
				p.groundM, p.onGround = terrainM, p.altM-terrainM < flightmodel.ToleranceM || p.onGround && p.altM-terrainM < roofM
			}
		}
		points[i] = p
	}
	return points
}

// item sends the vehicle to the point. Only a landing goes all the way to the ground.
func (p linePoint) item(kind flightmodel.Kind) flightmodel.Item {
	if p.onGround && kind != flightmodel.Land {
		p.altM = flight.Round(p.altM+liftM, 3)
	}
	return flightmodel.Item{Kind: kind, Place: &p.Place, Height: &flightmodel.Height{M: p.altM}}
}

func (p linePoint) String() string {
	return fmt.Sprintf("%.5f, %.5f", p.Lat, p.Lon)
}

// standsAt reports whether a point is on the ground, and not just near it on the way up or down.
func standsAt(points []linePoint, i int) bool {
	isLower := func(p linePoint) bool { return p.altM < points[i].altM-negligibleM }
	return points[i].onGround && !slices.ContainsFunc(points[max(i-1, 0):min(i+2, len(points))], isLower)
}

// asMission writes the line as a multirotor's mission above sea level, with the speeds and holds that keep its times.
func (b Booking) asMission(format geofile.Format) ([]byte, error) {
	if b.OnWings {
		return nil, errors.New("a bare line can be written only as a multirotor's mission, and this vehicle cruises on wings: " +
			"make the mission in a ground station, and plan that")
	}
	points := b.linePoints()
	lowestM := slices.MinFunc(points, func(a, b linePoint) int { return cmp.Compare(a.altM, b.altM) }).altM
	if mayEndOnUnknownGround(points, lowestM) {
		return nil, fmt.Errorf("the line ends by descending to %s, where the ground is unknown, so its mission could fly into it: "+
			"add the ground with `fleetline terrain fetch`, or plan the line again with --ground-alt", points[len(points)-1])
	}
	mission := lineMission{speeds: map[flightmodel.SpeedKind]float64{}, landed: standsAt(points, 0)}
	homeAltM := points[0].groundM
	switch {
	case mission.landed:
		homeAltM = points[0].altM
	case math.IsNaN(homeAltM):
		homeAltM = lowestM
	}
	if !mission.landed {
		mission.add(points[0].item(flightmodel.Waypoint))
	}
	for i, to := range points[1:] {
		if err := mission.addLeg(points[i], to, standsAt(points, i+1)); err != nil {
			return nil, err
		}
	}
	home, rows := homeRow(flightmodel.Mission{Home: &points[0].Place, HomeAltM: &homeAltM}), reviseRows(nil, mission.items, "")
	if format == geofile.FormatWPL {
		return writeWPL(home, rows)
	}
	return newPlan(home, rows, flight.Profile{Airframe: flight.Multirotor})
}

// mayEndOnUnknownGround reports whether the line's last move is a descent to its lowest height, with no ground to compare that with.
func mayEndOnUnknownGround(points []linePoint, lowestM float64) bool {
	const leastDescentM = 1
	end, topM := points[len(points)-1], lowestM
	for i := len(points) - 1; i > 0; i-- {
		from, to := points[i-1], points[i]
		if from.altM < to.altM+negligibleM && from.DistanceM(to.Place) >= negligibleM {
			break
		}
		topM = max(topM, from.altM)
	}
	return math.IsNaN(end.groundM) && end.altM-lowestM < leastDescentM && topM-end.altM >= leastDescentM
}

// lineMission is a mission that is being written for a line.
type lineMission struct {
	items  []flightmodel.Revised
	speeds map[flightmodel.SpeedKind]float64
	landed bool
	// lateS is how much longer its landings take than the line allows, less what holds have made up.
	lateS float64
}

func (m *lineMission) add(item flightmodel.Item) {
	m.items = append(m.items, flightmodel.Revised{Item: item, Original: flightmodel.Added})
}

func (m *lineMission) setSpeed(kind flightmodel.SpeedKind, speedMPS float64) {
	if speedMPS = max(flight.Round(speedMPS, 3), 0.001); m.speeds[kind] != speedMPS {
		m.speeds[kind] = speedMPS
		m.add(flightmodel.Item{Kind: flightmodel.SetSpeed, SpeedKind: kind, SpeedMPS: speedMPS})
	}
}

func (m *lineMission) addLeg(from, to linePoint, lands bool) error {
	distanceM, climbM := from.DistanceM(to.Place), to.altM-from.altM
	isVertical := distanceM < negligibleM
	switch {
	case isVertical && climbM < negligibleM && (m.landed || climbM > -negligibleM):
		if holdS := flight.Round(to.legS-m.lateS, 3); holdS > 0 {
			m.add(flightmodel.Item{Kind: flightmodel.Delay, HoldS: holdS})
		}
		m.lateS = max(m.lateS-to.legS, 0)
		return nil
	case from.onGround && to.onGround && distanceM > flightmodel.ToleranceM && math.Abs(climbM) < leastGradient*distanceM:
		return fmt.Errorf("the line runs along the ground from %s to %s, which a mission cannot fly: raise that leg, or correct the ground's height", from, to)
	case m.lateS > from.uncertaintyS:
		return fmt.Errorf("the line leaves the ground at %s before a mission could have landed there: hold there for %.0f s more, or raise that point",
			from, math.Ceil(m.lateS))
	}
	if m.landed && !isVertical {
		m.setSpeed(flightmodel.ClimbRate, liftOffMPS)
		m.add(from.item(flightmodel.TakeOff))
	}
	kind := flightmodel.ClimbRate
	if climbM < 0 {
		kind = flightmodel.DescentRate
	}
	// A sloping leg is paced by its ground speed, as long as the vertical limit allows it.
	rateMPS := math.Abs(climbM) / to.legS
	if isVertical || rateMPS > cmp.Or(m.speeds[kind], 1) {
		m.setSpeed(kind, rateMPS)
	}
	if !isVertical {
		m.setSpeed(flightmodel.GroundSpeed, distanceM/to.legS)
	}
	switch {
	case isVertical && m.landed:
		m.add(to.item(flightmodel.TakeOff))
	case isVertical && lands:
		m.add(to.item(flightmodel.Land))
		m.lateS += min(-climbM, slowLandingM) * max(1/landingMPS-1/rateMPS, 0)
	case lands:
		m.add(to.item(flightmodel.Waypoint))
		m.add(to.item(flightmodel.Land))
		m.lateS += liftM / landingMPS
	default:
		m.add(to.item(flightmodel.Waypoint))
	}
	m.landed = lands
	return nil
}
