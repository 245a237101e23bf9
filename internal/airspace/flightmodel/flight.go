package flightmodel

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// DepartureErrorS is how early or late any flight may set off.
const DepartureErrorS = 5

// Flight is the space and time that a mission takes up.
type Flight struct {
	// Vehicle is the profile that it was flown with.
	Vehicle flight.Profile
	// GroundAltM is the lowest ground that it is known to pass over. It is nil for a bare line.
	GroundAltM *float64
	// GroundIsLevel is set if the operator has said that the ground on the way is at home's height.
	GroundIsLevel bool
	// Notes are what the operator must know to fly it as it is booked.
	Notes []string

	flown *flyer
	line  []point
}

func (f *flyer) result() (*Flight, error) {
	if err := f.checkLength(); err != nil {
		return nil, err
	}
	flown := &Flight{Vehicle: f.profileUsed(), Notes: f.notes, flown: f}
	if !f.mission.IsLine {
		flown.GroundAltM = &f.lowestGroundM
		flown.GroundIsLevel = f.GroundAltM != nil && max(*f.GroundAltM, f.homeAltM)-f.lowestGroundM <= roundingM
	}
	for _, p := range f.widenedLine() {
		if p.uncertaintyS() > flight.MaxWaypointUncertainty.Seconds() {
			return nil, fmt.Errorf("by %s the vehicle may be %.0f minutes early or late, and the limit is %.0f: "+
				"set the mission's speeds, give the vehicle a profile with `fleetline vehicles set`, or split the mission",
				f.mission.Items[f.steps[min(p.step, len(f.steps)-1)]].Label, p.uncertaintyS()/60, flight.MaxWaypointUncertainty.Minutes())
		}
		// Times are booked in milliseconds, so a point that follows sooner only widens the one before.
		if last := len(flown.line) - 1; last >= 0 && p.timeS-flown.line[last].timeS < 0.002 {
			flown.line[last].window = flown.line[last].window.joined(p.window)
		} else {
			flown.line = append(flown.line, p)
		}
	}
	if len(flown.line) < 2 {
		return nil, errors.New("the route has only one point and no hold, so there is nothing to fly")
	}
	return flown, nil
}

func (p point) uncertaintyS() float64 {
	return DepartureErrorS + max(p.timeS-p.window.least, p.window.most-p.timeS)
}

// Home is where the flight starts.
func (f *Flight) Home() Place {
	return f.line[0].Place
}

// Waypoints gives the line, in the datum of the mission's heights.
func (f *Flight) Waypoints(depart time.Time) []flight.Waypoint {
	waypoints := make([]flight.Waypoint, len(f.line))
	for i, p := range f.line {
		waypoints[i] = flight.Waypoint{
			Lat: p.Lat, Lon: p.Lon, AltM: flight.Round(p.altM, 3), Time: after(depart, p.timeS),
			TimeUncertaintyS:     roundedUp(p.uncertaintyS()),
			HorizontalAllowanceM: roundedUp(p.horizontalM), VerticalAllowanceM: roundedUp(p.verticalM),
		}
	}
	return waypoints
}

// Volumes gives the space off the line. Volumes are always in W84 heights, so unless the mission's
// heights are too, they are converted from sea level.
func (f *Flight) Volumes(depart time.Time, heightsAreW84 bool) []flight.Volume {
	var volumes []flight.Volume
	for _, s := range f.flown.spaces {
		volumes = append(volumes, s.volume(depart, heightsAreW84))
	}
	return volumes
}

func (s space) volume(depart time.Time, heightsAreW84 bool) flight.Volume {
	var shape flight.Volume3D
	if len(s.places) == 1 {
		shape.OutlineCircle = s.places[0].Circle(roundedUp(s.marginM))
	} else {
		shape.OutlinePolygon = Polygon(hull(s.places, s.marginM))
	}
	offsetM := 0.0
	if !heightsAreW84 {
		offsetM = geoid.OffsetM(s.places[0].Lat, s.places[0].Lon)
	}
	// A volume must have some depth. Any that it lacks goes underneath, where no ceiling is.
	const leastDepthM = 1
	upperM := flight.Round(s.heights.most+offsetM, 3)
	lowerM := flight.Round(min(s.heights.least+offsetM, upperM-leastDepthM), 3)
	shape.AltitudeLower = flight.Altitude{Value: &lowerM, Reference: "W84", Units: "M"}
	shape.AltitudeUpper = flight.Altitude{Value: &upperM, Reference: "W84", Units: "M"}
	startS := max(s.seconds.least, 0)
	return flight.Volume{
		Volume:    shape,
		TimeStart: flight.Timestamp{Value: after(depart, startS), Format: "RFC3339"},
		TimeEnd:   flight.Timestamp{Value: after(depart, max(s.seconds.most, startS+1)), Format: "RFC3339"},
	}
}

// VolumeAround holds some points, with their allowances, and every straight way between them.
func VolumeAround(points []geometry.Point, from time.Time, lasts time.Duration) flight.Volume {
	s := space{marginM: 1, heights: exactly(geometry.Metres(points[0].HeightMM)), seconds: span{0, lasts.Seconds()}}
	for _, point := range points {
		at, upM := flight.WaypointAt(point), geometry.Metres(point.VerticalAllowanceMM)
		s.places, s.marginM = append(s.places, Place{at.Lat, at.Lon}), max(s.marginM, geometry.Metres(point.HorizontalAllowanceMM))
		s.heights = s.heights.joined(span{at.AltM - upM, at.AltM + upM})
	}
	return s.volume(from.UTC().Truncate(time.Millisecond), true)
}

// Corners gives those of a polygon that holds a checked volume's outline.
func Corners(volume flight.Volume) (corners []Place) {
	if circle := volume.Volume.OutlineCircle; circle != nil {
		return hull([]Place{{*circle.Center.Lat, *circle.Center.Lng}}, circle.Radius.Value)
	}
	for _, vertex := range volume.Volume.OutlinePolygon.Vertices {
		corners = append(corners, Place{*vertex.Lat, *vertex.Lng})
	}
	return corners
}

// Circle gives the outline of everything within a distance of the place.
func (p Place) Circle(radiusM float64) *flight.Circle {
	return &flight.Circle{Center: flight.LatLng{Lat: &p.Lat, Lng: &p.Lon}, Radius: flight.Radius{Value: radiusM, Units: "M"}}
}

// Polygon gives the outline through some corners.
func Polygon(corners []Place) *flight.Polygon {
	polygon := &flight.Polygon{}
	for _, corner := range corners {
		polygon.Vertices = append(polygon.Vertices, flight.LatLng{Lat: &corner.Lat, Lng: &corner.Lon})
	}
	return polygon
}

func after(depart time.Time, seconds float64) time.Time {
	return depart.Add(time.Duration(flight.Milliseconds(seconds)) * time.Millisecond)
}

func roundedUp(value float64) float64 {
	return math.Ceil(value*10) / 10
}
