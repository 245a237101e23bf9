package flightfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

type gpxFile struct {
	Waypoints []gpxPoint `xml:"wpt"`
	Routes    []struct {
		Name   string     `xml:"name"`
		Points []gpxPoint `xml:"rtept"`
	} `xml:"rte"`
	Tracks []struct {
		Name     string `xml:"name"`
		Segments []struct {
			Points []gpxPoint `xml:"trkpt"`
		} `xml:"trkseg"`
	} `xml:"trk"`
}

type gpxPoint struct {
	Lat       string `xml:"lat,attr"`
	Lon       string `xml:"lon,attr"`
	Elevation string `xml:"ele"`
	Time      string `xml:"time"`
}

// readGPX keeps a track's segments apart: between two of them the path is unknown.
func readGPX(text []byte) ([]route, error) {
	var file gpxFile
	if err := geofile.NewXMLDecoder(text).Decode(&file); err != nil {
		return nil, fmt.Errorf("the GPX is not well-formed: %w", err)
	}
	var routes []route
	for _, rte := range file.Routes {
		if len(rte.Points) > 0 && len(routes) <= maxRoutes {
			routes = append(routes, gpxRoute(rte.Name, "route point", rte.Points))
		}
	}
	for _, track := range file.Tracks {
		for _, segment := range track.Segments {
			if len(segment.Points) > 0 && len(routes) <= maxRoutes {
				routes = append(routes, gpxRoute(track.Name, "track point", segment.Points))
			}
		}
	}
	loose := gpxRoute(looseName, "waypoint", file.Waypoints)
	loose.loose = true
	var tally routeTally
	return append(routes, loose), cmp.Or(tally.count(routes...), tally.countPoints(loose))
}

func gpxRoute(name, noun string, points []gpxPoint) route {
	line := route{name: strings.TrimSpace(name)}
	for i, point := range points {
		s, err := point.asStop()
		s.item = fmt.Sprintf("%s %d", noun, i+1)
		if err != nil {
			line.flaw = fmt.Errorf("%s: %w", s.item, err)
			break
		}
		line.stops = append(line.stops, s)
	}
	return line
}

func (p gpxPoint) asStop() (s stop, err error) {
	if s.Lat, err = geofile.ParseNumber(p.Lat); err != nil {
		return s, fmt.Errorf("lat: %w", err)
	}
	if s.Lon, err = geofile.ParseNumber(p.Lon); err != nil {
		return s, fmt.Errorf("lon: %w", err)
	}
	if strings.TrimSpace(p.Elevation) != "" {
		altM, err := geofile.ParseNumber(p.Elevation)
		if err != nil {
			return s, fmt.Errorf("ele: %w", err)
		}
		s.altM = &altM
	}
	s.at, err = geofile.ParseOptionalTime(p.Time)
	return s, err
}
