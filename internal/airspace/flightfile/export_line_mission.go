package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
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
	legS     float64
	onGround bool
}

func (b Booking) terrainAt(place flightmodel.Place) (altM float64, known bool) {
	if b.Options.Ground == nil {
		return 0, false
	}
	return b.Options.Ground(place.Lat, place.Lon)
}

// toFly is the booked line, less the part of a diversion that lies before it was made.
func (b Booking) toFly() []flight.Waypoint {
	ahead := slices.IndexFunc(b.Waypoints, func(w flight.Waypoint) bool { return w.Time.UnixMilli() > b.DivertedAt.UnixMilli() })
	if ahead <= 0 {
		return b.Waypoints
	}
	start := b.Waypoints[ahead-1]
	if nowMS := b.DivertedAt.UnixMilli(); start.Time.UnixMilli() < nowMS {
		start = flight.WaypointAt(flight.PathThrough(b.Waypoints[ahead-1 : ahead+1]).At(nowMS))
	}
	return append([]flight.Waypoint{start}, b.Waypoints[ahead:]...)
}

// linePoints places the line over the terrain or, where there is none, over the route's own ground.
func (b Booking) linePoints() []linePoint {
	// Terrain data may follow treetops, or miss the roof that the route gives as its ground.
	const statedErrorM, roofM = 1, 20
	line := b.toFly()
	points := make([]linePoint, len(line))
	for i, w := range line {
		p := linePoint{Place: flightmodel.Place{Lat: w.Lat, Lon: w.Lon}, altM: aboveSeaM(w), legS: w.Time.Sub(line[max(i-1, 0)].Time).Seconds()}
		if b.GroundAltM != nil {
			// The route's ground may be level with the ellipsoid or with the sea.
			p.onGround = min(w.AltM, b.Waypoints[0].AltM+p.altM-aboveSeaM(b.Waypoints[0]))-*b.GroundAltM < statedErrorM
		}
		if terrainM, known := b.terrainAt(p.Place); known {
			p.onGround = p.altM-terrainM < flightmodel.ToleranceM || p.onGround && p.altM-terrainM < roofM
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
	return flightmodel.Item{Kind: kind, Label: "the point at " + p.String(), Place: &p.Place, Height: &flightmodel.Height{M: p.altM}}
}

func (p linePoint) String() string {
	return fmt.Sprintf("%.5f, %.5f", p.Lat, p.Lon)
}

// standsAt reports whether a point is on the ground, and not just near it on the way up or down.
func standsAt(points []linePoint, i int) bool {
	// From a hilltop, a line may start or end above its cruise.
	isEnd := i == 0 || i == len(points)-1
	isLower := func(p linePoint) bool { return p.altM < points[i].altM-negligibleM && (p.onGround || !isEnd) }
	return points[i].onGround && !slices.ContainsFunc(points[max(i-1, 0):min(i+2, len(points))], isLower)
}

// lineMission gives the line as a multirotor's mission above sea level, with the speeds and holds that keep its times.
func (b Booking) lineMission() (flightmodel.Mission, error) {
	if b.Vehicle.CruisesOnWings() {
		return flightmodel.Mission{}, errOnWings
	}
	points := b.linePoints()
	start, end := points[0], points[len(points)-1]
	writer := missionWriter{speeds: map[flightmodel.SpeedKind]float64{}, landed: standsAt(points, 0)}
	home := start
	if !writer.landed {
		home = end
		writer.add(start.item(flightmodel.Waypoint))
	}
	for i, to := range points[1:] {
		if err := writer.addLeg(points[i], to, standsAt(points, i+1)); err != nil {
			return flightmodel.Mission{}, err
		}
	}
	if !writer.landed || !standsAt(points, 0) && b.DivertedAt.IsZero() {
		return flightmodel.Mission{}, errors.New("the line does not go from the ground to the ground: make it rise from its first point and descend to its last")
	}
	return flightmodel.Mission{Items: writer.items, Home: &home.Place, HomeAltM: &home.altM}, nil
}

// missionWriter has a line's mission so far.
type missionWriter struct {
	items  []flightmodel.Item
	speeds map[flightmodel.SpeedKind]float64
	landed bool
	// lateS is how much longer its landings take than the line allows, less what holds have made up.
	lateS float64
}

func (m *missionWriter) add(item flightmodel.Item) {
	m.items = append(m.items, item)
}

func (m *missionWriter) setSpeed(kind flightmodel.SpeedKind, speedMPS float64) {
	if speedMPS = max(flight.Round(speedMPS, 3), 0.001); m.speeds[kind] != speedMPS {
		m.speeds[kind] = speedMPS
		m.add(flightmodel.Item{Kind: flightmodel.SetSpeed, SpeedKind: kind, SpeedMPS: speedMPS})
	}
}

func (m *missionWriter) addLeg(from, to linePoint, lands bool) error {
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
