package flightfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twpayne/go-geom"
	"github.com/twpayne/go-geom/encoding/geojson"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// Trajectory is a path to write out. Its heights are W84.
type Trajectory struct {
	Name      string
	Waypoints []Waypoint
	// GroundAltM is the ground at the start, if known.
	GroundAltM *float64
}

var errNoTrajectory = errors.New("there is no trajectory to export")

// GeoJSON writes a Feature with a line of longitude, latitude and W84 height, and a time for each point.
func (t Trajectory) GeoJSON() ([]byte, error) {
	if len(t.Waypoints) < 2 {
		return nil, errNoTrajectory
	}
	var positions []float64
	var times []time.Time
	for _, w := range t.Waypoints {
		positions, times = append(positions, w.Lon, w.Lat, w.AltM), append(times, w.Time)
	}
	properties := map[string]any{"name": t.Name, "altitude_reference": geofile.W84, "coordinateProperties": map[string]any{"times": times}}
	if t.GroundAltM != nil {
		properties["ground_alt_m"] = *t.GroundAltM
	}
	return json.MarshalIndent(&geojson.Feature{Geometry: geom.NewLineStringFlat(geom.XYZ, positions), Properties: properties}, "", "  ")
}

// QGCPlan writes a multirotor mission in AMSL, with the speeds and holds that keep the trajectory's times.
// The format has no place for the departure time.
func (t Trajectory) QGCPlan() ([]byte, error) {
	if len(t.Waypoints) < 2 {
		return nil, errNoTrajectory
	}
	points := make([]Waypoint, len(t.Waypoints))
	for i, w := range t.Waypoints {
		points[i] = w
		points[i].AltM = aboveSeaM(w, w.AltM)
	}
	home := points[0]
	home.AltM = slices.MinFunc(points, func(a, b Waypoint) int { return cmp.Compare(a.AltM, b.AltM) }).AltM
	if t.GroundAltM != nil {
		home.AltM = min(home.AltM, aboveSeaM(home, *t.GroundAltM))
	}

	writer := planWriter{current: pace{climbMPS: defaultClimbMPS, descentMPS: defaultDescentMPS}}
	isOnGround := func(w Waypoint) bool { return t.GroundAltM != nil && w.AltM-home.AltM < negligibleM }
	if takesOff := isOnGround(points[0]) && isVertical(points[0], points[1]) && !isOnGround(points[1]); !takesOff {
		writer.goTo(cmdWaypoint, points[0])
	}
	for i, to := range points[1:] {
		from, command := points[i], cmdWaypoint
		if len(writer.items) == 0 {
			command = cmdTakeOff
		} else if i+2 == len(points) && isOnGround(to) && isVertical(from, to) {
			command = cmdLand
		}
		writer.leg(command, from, to)
	}

	const mavTypeQuadrotor, nominalSpeedMPS = 2, 5
	plan := qgcPlan{FileType: "Plan", Version: 1, GroundStation: "Fleetline"}
	plan.Mission.Version, plan.Mission.VehicleType = 2, mavTypeQuadrotor
	plan.Mission.HoverSpeed, plan.Mission.CruiseSpeed = nominalSpeedMPS, nominalSpeedMPS
	plan.Mission.Home, plan.Mission.Items = []*float64{&home.Lat, &home.Lon, &home.AltM}, writer.items
	// QGroundControl refuses a plan that lacks these two members.
	return json.MarshalIndent(struct {
		qgcPlan
		GeoFence    json.RawMessage `json:"geoFence"`
		RallyPoints json.RawMessage `json:"rallyPoints"`
	}{plan, []byte(`{"version":2,"circles":[],"polygons":[]}`), []byte(`{"version":2,"points":[]}`)}, "", "  ")
}

func aboveSeaM(at Waypoint, w84M float64) float64 {
	return math.Round((w84M-geoid.OffsetM(at.Lat, at.Lon))*1000) / 1000
}

// negligibleM is a distance that only rounding could have made.
const negligibleM = 0.01

func isVertical(from, to Waypoint) bool {
	return distanceM(Point{Lat: from.Lat, Lon: from.Lon}, Point{Lat: to.Lat, Lon: to.Lon}) < negligibleM
}

type planWriter struct {
	items   []qgcItem
	current pace
}

func (w *planWriter) leg(command int, from, to Waypoint) {
	seconds := to.Time.Sub(from.Time).Seconds()
	climbM := to.AltM - from.AltM
	vertical := isVertical(from, to)
	if vertical && math.Abs(climbM) < negligibleM {
		w.hold(from, seconds)
		return
	}
	if vertical {
		to.Lat, to.Lon = from.Lat, from.Lon
	} else {
		w.setSpeed(speedOverGround, &w.current.groundMPS, distanceM(Point{Lat: from.Lat, Lon: from.Lon}, Point{Lat: to.Lat, Lon: to.Lon})/seconds)
	}

	kind, limit := speedOfClimb, &w.current.climbMPS
	if climbM < 0 {
		kind, limit = speedOfDescent, &w.current.descentMPS
	}
	// A sloping leg is paced by its ground speed, as long as the vertical limit allows it.
	if rateMPS := math.Abs(climbM) / seconds; vertical || rateMPS > *limit {
		w.setSpeed(kind, limit, rateMPS)
	}
	w.goTo(command, to)
}

func (w *planWriter) hold(at Waypoint, seconds float64) {
	if w.items[len(w.items)-1].Command != cmdWaypoint {
		w.goTo(cmdWaypoint, at)
	}
	*w.items[len(w.items)-1].Params[0] += seconds
}

func (w *planWriter) setSpeed(kind int, current *float64, speedMPS float64) {
	// Times are whole milliseconds, which makes one steady speed differ a little from leg to leg.
	const sameSpeed, throttleUnchanged = 1e-4, -1.0
	if math.Abs(speedMPS-*current) > sameSpeed*speedMPS {
		*current = speedMPS
		w.add(cmdChangeSpeed, frameMission, new(float64(kind)), &speedMPS, new(throttleUnchanged), new(0.0), new(0.0), new(0.0), new(0.0))
	}
}

func (w *planWriter) goTo(command int, to Waypoint) {
	var yawUnchanged *float64
	w.add(command, frameAMSL, new(0.0), new(0.0), new(0.0), yawUnchanged, &to.Lat, &to.Lon, &to.AltM)
}

func (w *planWriter) add(command, frame int, params ...*float64) {
	w.items = append(w.items, qgcItem{
		Type: "SimpleItem", Command: command, Frame: &frame, JumpID: len(w.items) + 1, AutoContinue: new(true), Params: params,
	})
}
