package flightfile

import "github.com/fleetline/fleetline/internal/airspace/geofile"

// A file may hold only so many routes, and so many points in all.
const (
	maxRoutes     = 10_000
	maxFilePoints = 250_000
)

// routeTally counts what has been read from a file that may hold many routes.
type routeTally struct{ routes, points int }

func (t *routeTally) count(routes ...route) error {
	if t.routes += len(routes); t.routes > maxRoutes {
		return geofile.TooMany(maxRoutes, "routes")
	}
	return t.countPoints(routes...)
}

// countPoints is for loose points, which are not routes of their own.
func (t *routeTally) countPoints(routes ...route) error {
	for _, r := range routes {
		t.points += len(r.stops)
	}
	if t.points > maxFilePoints {
		return geofile.TooMany(maxFilePoints, "points")
	}
	return nil
}
