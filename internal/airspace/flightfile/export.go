package flightfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// Booking is a committed route, to be written out.
type Booking struct {
	Name string
	// Waypoints are the line as it is booked, in W84. TimeUncertaintyS is the least of their uncertainties.
	Waypoints        []flight.Waypoint
	TimeUncertaintyS float64
	Volumes          []flight.Volume
	// Changes are what a maneuver did to the line that was filed to leave at FiledDeparture.
	Changes        []flight.Change
	FiledDeparture time.Time
	// Extended is set if waypoints have been added to the end of the line.
	Extended bool
	// GroundAltM is the ground at the start, in W84, if known. With GroundAssumed, it is known nowhere else.
	GroundAltM    *float64
	GroundAssumed bool
	// Vehicle and Weather are those that a line's mission is flown with.
	Vehicle flight.Vehicle
	Weather flight.Weather
	// InFlight is set once the vehicle has taken off.
	InFlight bool
	// DivertedAt is set if the line replaced that of a flight in the air.
	DivertedAt time.Time

	// File is the one that the route was planned from, if any, and Options are those that it was read with.
	File    []byte
	Options Options
}

// File is an export.
type File struct {
	Content              []byte
	Extension, MediaType string
}

// ExportFormat is a kind of file that can be written.
type ExportFormat struct {
	// Name is what a caller asks for.
	Name                 string
	Format               geofile.Format
	Extension, MediaType string
}

const kmzMediaType = "application/vnd.google-earth.kmz"

// ExportFormats lists the formats that can be written. Where two share a name, the usual one is first.
var ExportFormats = []ExportFormat{
	{"geojson", geofile.FormatGeoJSON, ".geojson", "application/geo+json"},
	{"qgc", geofile.FormatQGCPlan, ".plan", "application/json"},
	{"wpl", geofile.FormatWPL, ".waypoints", "text/plain; charset=utf-8"},
	{"kml", geofile.FormatKML, ".kml", "application/vnd.google-earth.kml+xml"},
	{"gpx", geofile.FormatGPX, ".gpx", "application/gpx+xml"},
	{"csv", geofile.FormatCSV, ".csv", "text/csv; charset=utf-8"},
	{"csv", geofile.FormatLitchi, ".csv", "text/csv; charset=utf-8"},
	{"wpml", geofile.FormatWPML, ".kmz", kmzMediaType},
}

// ExportFormatFor names the format that a file's extension stands for, or is empty if it stands for none.
func ExportFormatFor(extension string) string {
	extension = strings.ToLower(extension)
	for _, f := range ExportFormats {
		if f.Extension == extension {
			return f.Name
		}
	}
	return map[string]string{".json": "geojson", ".wpml": "wpml"}[extension]
}

// CanExport reports whether a file of some format can be given back as it was booked.
func CanExport(format geofile.Format) bool {
	return slices.ContainsFunc(ExportFormats, func(f ExportFormat) bool { return f.Format == format })
}

// ErrUnknownExportFormat is for a name that ExportFormats lacks.
var ErrUnknownExportFormat = errors.New("must be geojson, qgc, wpl, kml, gpx, csv or wpml")

// Export writes a booking in the format with a name. With no name it gives the operator's own file,
// changed only where the booking needs it, or GeoJSON if the route came from no file.
func Export(booking Booking, name string) (File, error) {
	var doc document
	if booking.File != nil {
		var err error
		if doc, err = parse(booking.File, booking.Options); err != nil {
			return File{}, fmt.Errorf("the route's file can no longer be read: %w", err)
		}
	}
	i := slices.IndexFunc(ExportFormats, func(f ExportFormat) bool { return f.Format == doc.format && (name == "" || f.Name == name) })
	if i < 0 {
		i = slices.IndexFunc(ExportFormats, func(f ExportFormat) bool { return f.Name == name })
	}
	if i < 0 && name != "" {
		return File{}, ErrUnknownExportFormat
	}
	if len(booking.Waypoints) < 2 {
		return File{}, errors.New("there is no trajectory to export")
	}
	to := ExportFormats[max(i, 0)]
	file := File{Extension: to.Extension, MediaType: to.MediaType}

	var err error
	if isMAVLink := to.Format == geofile.FormatQGCPlan || to.Format == geofile.FormatWPL; doc.mission != nil && (to.Format == doc.format || isMAVLink && doc.rows != nil) {
		var fitted Booking
		switch file.Content, fitted, err = doc.revised(booking, to.Format); {
		case err != nil:
		case !slices.Equal(fitted.Waypoints, booking.Waypoints):
			err = errors.New("it may run earlier, later or wider than is booked")
		case len(fitted.Volumes) > len(booking.Volumes):
			err = errors.New("it may take up space beside its line that is not booked")
		}
		if err != nil {
			return File{}, fmt.Errorf("the booking cannot be written into its %s file (%w): cancel it and plan the file again, "+
				"or export the bare line with --format geojson", to.Format, err)
		}
	} else if file.Content, err = booking.line(to.Format, doc); err != nil {
		return File{}, err
	}
	switch {
	case to.Format == geofile.FormatWPML && !geofile.IsZip(file.Content):
		file.Extension, file.MediaType = ".wpml", "application/xml"
	case to.Format == geofile.FormatKML && name == "" && geofile.IsZip(booking.File):
		file.Extension, file.MediaType = ".kmz", kmzMediaType
		file.Content, err = repack(booking.File, map[string][]byte{".kml": file.Content})
	}
	return file, err
}

// Fit widens a booking, in its times, its allowances and its volumes, to hold the mission that would be exported for it.
// It fails if the booking cannot be written into that mission. For a route, or a file that it cannot read, it changes nothing.
func Fit(booking Booking) (Booking, error) {
	if doc, unreadable := parse(booking.File, booking.Options); unreadable == nil && doc.mission != nil {
		_, fitted, err := doc.revised(booking, doc.format)
		return fitted, err
	}
	return booking, nil
}

// revised writes the mission with the booking's changes. It then reads what it wrote and flies that,
// to give the booking that the file needs.
func (d document) revised(booking Booking, format geofile.Format) (file []byte, _ Booking, err error) {
	if booking.Extended {
		return nil, booking, errors.New("its extension goes on after the mission ends")
	}
	options := booking.Options
	flown, err := d.fly(options)
	if err != nil {
		return nil, booking, err
	}
	items, err := flown.Revise(booking.Changes, booking.FiledDeparture)
	if err != nil {
		return nil, booking, err
	}
	switch format {
	case d.format:
		file, err = d.rewrite(items, flown.Vehicle)
	case geofile.FormatWPL:
		file, err = writeWPL(homeRow(*d.mission), reviseRows(d.rows, items, flown.Vehicle.Autopilot))
	default:
		file, err = newPlan(homeRow(*d.mission), reviseRows(d.rows, items, flown.Vehicle.Autopilot), flown.Vehicle)
	}
	if err != nil {
		return nil, booking, err
	}

	// Another format may have no place for these, and an added first waypoint must not move home.
	options.Vehicle = flight.Profile{Airframe: flown.Vehicle.Airframe, Autopilot: flown.Vehicle.Autopilot}.Or(options.Vehicle)
	options.Home = fmt.Sprintf("%v,%v", flown.Home().Lat, flown.Home().Lon)
	if options.DurationS > 0 {
		// A maneuver's delay makes the end of the flight later too.
		filed, booked := flown.Waypoints(booking.Waypoints[0].Time), booking.Waypoints
		options.DurationS += max(booked[len(booked)-1].Time.Sub(filed[len(filed)-1].Time).Seconds(), 0)
	}
	written, err := parse(file, options)
	var again *flightmodel.Flight
	if err == nil {
		again, err = written.fly(options)
	}
	if err == nil {
		booking.Waypoints, err = again.FitInto(booking.Waypoints, booking.TimeUncertaintyS)
	}
	if err == nil {
		booking.Volumes, err = again.AddVolumes(booking.Waypoints, booking.Volumes, booking.TimeUncertaintyS)
	}
	return file, booking, err
}
