package flightfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// quantity is what a CSV column holds.
type quantity string

const (
	latitude   quantity = "latitude"
	longitude  quantity = "longitude"
	altitude   quantity = "altitude"
	reference  quantity = "altitude reference"
	moment     quantity = "time"
	speed      quantity = "speed"
	holdTime   quantity = "hold"
	routeName  quantity = "route"
	litchiMode quantity = "altitude mode"
	curveSize  quantity = "curve size"
)

// columnNames maps a header, without its unit and datum, to what the column holds.
var columnNames = map[string]quantity{
	"lat": latitude, "latitude": latitude,
	"lon": longitude, "lng": longitude, "long": longitude, "longitude": longitude,
	"alt": altitude, "altitude": altitude, "height": altitude, "ele": altitude, "elev": altitude, "elevation": altitude,
	"altitudereference": reference, "altref": reference, "datum": reference,
	"time": moment, "timestamp": moment, "datetime": moment, "eta": moment, "t": moment, "elapsed": moment,
	"speed": speed, "groundspeed": speed, "velocity": speed,
	"hold": holdTime, "holdtime": holdTime, "hover": holdTime, "hovertime": holdTime, "wait": holdTime, "delay": holdTime,
	"route": routeName, "routename": routeName, "flight": routeName,
	"altitudemode": litchiMode, "curvesize": curveSize,
}

// unitScales converts the units that a header may name into degrees, metres, seconds and metres per second.
var unitScales = map[quantity]map[string]float64{
	latitude:  degreeUnits,
	longitude: degreeUnits,
	altitude:  lengthUnits,
	curveSize: lengthUnits,
	moment:    timeUnits,
	holdTime:  timeUnits,
	speed: {
		"ms": 1, "mps": 1, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "fts": geofile.MetresPerFoot,
		"kn": flight.MPSPerKnot, "kt": flight.MPSPerKnot, "kts": flight.MPSPerKnot, "knots": flight.MPSPerKnot,
	},
}

var (
	degreeUnits = map[string]float64{"deg": 1, "degrees": 1, "dd": 1, "decimaldegrees": 1, "n": 1, "e": 1}
	lengthUnits = map[string]float64{"m": 1, "meters": 1, "metres": 1, "ft": geofile.MetresPerFoot, "feet": geofile.MetresPerFoot}
	timeUnits   = map[string]float64{"s": 1, "sec": 1, "seconds": 1, "ms": 0.001, "min": 60, "minutes": 60}
)

// column is a header cell, understood.
type column struct {
	index    int
	header   string
	quantity quantity
	// scale is 0 when the header names a unit or qualifier that is not known.
	scale     float64
	namesUnit bool
	datum     geofile.Datum
	isUTC     bool
}

// parseColumn reads headers such as "Altitude (ft AMSL)", "alt_m" and "speedKmh".
func parseColumn(index int, header string) (column, bool) {
	c := column{index: index, header: strings.TrimSpace(header), scale: 1}
	var words []string
	for _, word := range headerWords(header) {
		if datum, isDatum := geofile.DatumNames[strings.ToUpper(word)]; isDatum && word != "home" {
			c.datum = datum
		} else if word == "utc" {
			c.isUTC = true
		} else {
			words = append(words, word)
		}
	}
	for split := len(words); split > 0; split-- {
		var known bool
		if c.quantity, known = columnNames[strings.Join(words[:split], "")]; known {
			if unit := strings.Join(words[split:], ""); unit != "" {
				c.scale, c.namesUnit = unitScales[c.quantity][unit], true
			}
			return c, true
		}
	}
	return c, false
}

func headerWords(header string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range header {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// columnsOf understands a row as a header. It gives nil unless the row names latitude and longitude.
func columnsOf(cells []string) (map[quantity]column, error) {
	candidates := map[quantity][]column{}
	for index, cell := range cells {
		if c, known := parseColumn(index, cell); known {
			candidates[c.quantity] = append(candidates[c.quantity], c)
		}
	}
	if candidates[latitude] == nil || candidates[longitude] == nil {
		return nil, nil
	}

	columns := map[quantity]column{}
	for _, held := range []quantity{latitude, longitude, altitude, reference, moment, speed, holdTime, routeName, litchiMode, curveSize} {
		understood := slices.DeleteFunc(slices.Clone(candidates[held]), func(c column) bool { return c.scale == 0 })
		switch {
		case len(understood) > 1:
			return nil, fmt.Errorf("the columns %q and %q both hold the %s: remove or rename one", understood[0].header, understood[1].header, held)
		case len(understood) == 1:
			columns[held] = understood[0]
		case len(candidates[held]) > 0 && unitScales[held] != nil:
			return nil, fmt.Errorf("the column %q may hold the %s, but its unit is not understood: rename it", candidates[held][0].header, held)
		}
	}
	return columns, nil
}
