package flightfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/beevik/etree"
	"github.com/twpayne/go-geom"
	"github.com/twpayne/go-geom/encoding/geojson"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// line writes the booked line with a time for each point. What else the operator's route had, such as
// its properties or its other columns, is kept where the format is its own.
func (b Booking) line(format geofile.Format, source document) ([]byte, error) {
	var original route
	if format == source.format {
		original, _ = choose(source.routes, b.Options.Name)
	}
	switch format {
	case geofile.FormatGeoJSON:
		return b.geoJSON(original)
	case geofile.FormatKML:
		return b.kml(cmp.Or(original.name, b.Name))
	case geofile.FormatGPX:
		return b.gpx(cmp.Or(original.name, b.Name))
	case geofile.FormatCSV:
		return b.csv(original)
	case geofile.FormatQGCPlan, geofile.FormatWPL:
		return b.asMission(format, source)
	default:
		return nil, errors.New("only a route that was planned from a " + string(format) + " file can be exported as one")
	}
}

func aboveSeaM(w flight.Waypoint) float64 {
	return flight.Round(w.AltM-geoid.OffsetM(w.Lat, w.Lon), 3)
}

func stamp(w flight.Waypoint) string {
	return w.Time.UTC().Format(time.RFC3339Nano)
}

func (b Booking) geoJSON(original route) ([]byte, error) {
	var positions []float64
	var times []string
	for _, w := range b.Waypoints {
		positions, times = append(positions, w.Lon, w.Lat, w.AltM), append(times, stamp(w))
	}
	properties, _ := objectOf(original.properties)
	for name := range properties {
		if slices.Contains([]string{"times", "coordtimes", "coordinateproperties", "altitude_reference", "ground_alt_m"}, strings.ToLower(name)) {
			delete(properties, name)
		}
	}
	if properties["name"] == nil {
		properties["name"] = b.Name
	}
	properties["altitude_reference"], properties["coordinateProperties"] = geofile.W84, object{"times": times}
	if b.GroundAltM != nil && !b.GroundAssumed {
		properties["ground_alt_m"] = *b.GroundAltM
	}
	text, err := json.MarshalIndent(&geojson.Feature{Geometry: geom.NewLineStringFlat(geom.XYZ, positions), Properties: properties}, "", "  ")
	return append(text, '\n'), err
}

// newXML starts a document, and gives its root too.
func newXML(root, namespace string) (*etree.Document, *etree.Element) {
	doc := etree.NewDocument()
	doc.CreateProcInst("xml", `version="1.0" encoding="UTF-8"`)
	element := doc.CreateElement(root)
	element.CreateAttr("xmlns", namespace)
	return doc, element
}

func (b Booking) kml(name string) ([]byte, error) {
	doc, root := newXML("kml", "http://www.opengis.net/kml/2.2")
	root.CreateAttr("xmlns:gx", "http://www.google.com/kml/ext/2.2")
	placemark := root.CreateElement("Placemark")
	placemark.CreateElement("name").SetText(name)
	track := placemark.CreateElement("gx:Track")
	track.CreateElement("altitudeMode").SetText("absolute")
	for _, w := range b.Waypoints {
		track.CreateElement("when").SetText(stamp(w))
	}
	for _, w := range b.Waypoints {
		track.CreateElement("gx:coord").SetText(fmt.Sprint(decimal(w.Lon), " ", decimal(w.Lat), " ", decimal(aboveSeaM(w))))
	}
	return xmlBytes(doc)
}

// gpx names no datum, so its heights are in the one that the route was read with, or else above sea level.
func (b Booking) gpx(name string) ([]byte, error) {
	doc, root := newXML("gpx", "http://www.topografix.com/GPX/1/1")
	root.CreateAttr("version", "1.1")
	root.CreateAttr("creator", "Fleetline")
	track := root.CreateElement("trk")
	track.CreateElement("name").SetText(name)
	datum := cmp.Or(b.Options.Datum, geofile.AMSL)
	track.CreateElement("desc").SetText("Heights are " + string(datum) + ".")
	segment := track.CreateElement("trkseg")
	for _, w := range b.Waypoints {
		if datum == geofile.AMSL {
			w.AltM = aboveSeaM(w)
		}
		point := segment.CreateElement("trkpt")
		point.CreateAttr("lat", decimal(w.Lat))
		point.CreateAttr("lon", decimal(w.Lon))
		point.CreateElement("ele").SetText(decimal(w.AltM))
		point.CreateElement("time").SetText(stamp(w))
	}
	return xmlBytes(doc)
}

// csv gives each point the cells that say nothing of the path, such as a name, from the original's row at that place.
func (b Booking) csv(original route) ([]byte, error) {
	header, others := []string{"lat", "lon", "alt_amsl_m", "time"}, []int(nil)
	table := plainSheet()
	if len(original.stops) > 0 {
		table = original.stops[0].row.sheet
		for i, name := range table.header {
			if c, isKnown := parseColumn(i, name); !isKnown || c.quantity == routeName {
				header, others = append(header, name), append(others, i)
			}
		}
	}
	records, stops := [][]string{header}, original.stops
	for _, w := range b.Waypoints {
		record := []string{decimal(w.Lat), decimal(w.Lon), decimal(aboveSeaM(w)), stamp(w)}
		at := slices.IndexFunc(stops, func(s stop) bool { return s.place().DistanceM(flightmodel.Place{Lat: w.Lat, Lon: w.Lon}) < negligibleM })
		for _, i := range others {
			switch {
			case table.columns[routeName].header != "" && i == table.columns[routeName].index:
				record = append(record, original.name)
			case at >= 0 && i < len(stops[at].row.cells):
				record = append(record, stops[at].row.cells[i])
			default:
				record = append(record, "")
			}
		}
		records, stops = append(records, record), stops[at+1:]
	}
	return table.write(records)
}

// negligibleM is a distance that only rounding could have made.
const negligibleM = 0.01
