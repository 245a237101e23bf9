package flightfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// Litchi's action types. Each is followed by a column for its parameter.
const (
	litchiNoAction = "-1"
	// litchiStay takes milliseconds.
	litchiStay = "0"
	// litchiActionS is the most that any other action, such as a photo or a turn on the spot, takes.
	litchiActionS = 5
	// litchiSharpCornerM is the smallest curve that the app keeps.
	litchiSharpCornerM = 0.2
)

// isLitchi tells Litchi's columns from those of any other sheet.
func (s *sheet) isLitchi() bool {
	_, hasCurves := s.columns[curveSize]
	return hasCurves || len(s.actionColumns()) > 0
}

func (s *sheet) actionColumns() (indexes []int) {
	for i, header := range s.header[:len(s.header)-1] {
		if strings.HasPrefix(strings.Join(headerWords(header), ""), "actiontype") {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// parseLitchi reads the waypoints, which are all that the file has. The finish, the cruising speed
// and whether turns are curved are settings of the app.
func (d *document) parseLitchi(table *sheet, options Options) error {
	var rows []*csvRow
	var waypoints []djiWaypoint
	actions := table.actionColumns()
	for {
		r, err := table.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		w := r.asLitchiWaypoint(actions)
		if r.err != nil {
			return fmt.Errorf("%s: %w", w.Label, r.err)
		}
		if rows, waypoints = append(rows, r), append(waypoints, w); len(rows) > flight.MaxWaypoints {
			return geofile.TooMany(flight.MaxWaypoints, "waypoints")
		}
	}
	if options.Finish == "" {
		d.needs = append(d.needs, flightmodel.Need{Option: "finish", Cause: "Litchi's finish action is not saved in its CSV", Choices: Finishes})
	}
	d.format, d.mission = geofile.FormatLitchi, djiMission(waypoints, 0, cmp.Or(options.Finish, finishLand))
	d.rewrite = func(items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error) {
		return rewriteLitchi(table, rows, items, vehicle)
	}
	return nil
}

func (r *csvRow) asLitchiWaypoint(actionColumns []int) djiWaypoint {
	s := r.asStop()
	item := flightmodel.Item{Kind: flightmodel.Waypoint, Label: s.item, HoldS: s.holdS, MayStop: true}
	var err error
	if item.Place, err = placeAt(s.Lat, s.Lon); s.altM == nil {
		err = errors.New("it has no height")
	} else {
		datum := map[geofile.Datum]flightmodel.Datum{
			"": flightmodel.AboveHome, geofile.AboveHome: flightmodel.AboveHome, geofile.AboveTerrain: flightmodel.AboveGroundAtItem,
		}[r.datum()]
		item.Height = &flightmodel.Height{M: *s.altM, Datum: datum}
	}
	r.err = cmp.Or(r.err, err)
	// Curved turns skip a waypoint's actions, even at a sharp corner.
	item.CornerM = max(r.amount(curveSize), litchiSharpCornerM)
	for _, i := range actionColumns {
		if i+1 >= len(r.cells) {
			break
		}
		switch code(r.cells[i]) {
		case litchiNoAction, "":
		case litchiStay:
			stayMS, err := geofile.ParseNumber(strings.Replace(r.cells[i+1], ",", ".", 1))
			item.HoldS, r.err = item.HoldS+max(stayMS, 0)/1000, cmp.Or(r.err, err)
		default:
			if _, err := geofile.ParseNumber(code(r.cells[i])); err != nil && r.err == nil {
				r.err = fmt.Errorf("%s: %w", r.header[i], err)
			}
			item.PauseS += litchiActionS
		}
	}
	speedMPS := 0.0
	if r.cell(speed) != "" {
		speedMPS = max(r.number(speed), 0)
	}
	return djiWaypoint{item, speedMPS}
}

func rewriteLitchi(table *sheet, rows []*csvRow, items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error) {
	waypoints, err := reviseDJI(items, len(rows), vehicle)
	if err != nil {
		return nil, err
	}
	actions := table.actionColumns()
	records := [][]string{table.header}
	for _, w := range waypoints {
		original := rows[w.listed]
		r := &csvRow{sheet: table, cells: slices.Clone(original.cells)}
		r.cells = append(r.cells, make([]string, max(len(table.header)-len(r.cells), 0))...)
		listed := original.asLitchiWaypoint(actions)
		if w.Original == flightmodel.Added {
			listed.HoldS = 0
			r.put(curveSize, 0)
			for _, i := range actions {
				r.cells[i], r.cells[i+1] = litchiNoAction, "0"
			}
		}
		if w.Original == flightmodel.Added || w.Changed {
			r.put(latitude, w.Place.Lat)
			r.put(longitude, w.Place.Lon)
			r.put(altitude, w.Height.M)
			r.put(litchiMode, map[flightmodel.Datum]float64{flightmodel.AboveGroundAtItem: 1}[w.Height.Datum])
		}
		if w.HoldS > listed.HoldS {
			return nil, errors.New("a Litchi mission cannot be sure to hover, since the app skips a stay when its turns are curved")
		}
		if w.speedMPS > 0 && w.speedMPS != listed.speedMPS {
			if _, hasSpeeds := table.columns[speed]; !hasSpeeds && w.speedMPS != vehicle.CruiseSpeedMPS {
				return nil, errors.New("the file has no column for a change of speed")
			}
			r.put(speed, w.speedMPS)
		}
		records = append(records, r.cells)
	}
	return table.write(records)
}

// put sets a cell, if the sheet has its column, in the column's unit and with the row's decimal mark.
func (r *csvRow) put(held quantity, value float64) {
	if c, exists := r.columns[held]; exists {
		text := decimal(flight.Round(value/c.scale, 8))
		if strings.Contains(r.cell(latitude), ",") {
			text = strings.Replace(text, ".", ",", 1)
		}
		r.cells[c.index] = text
	}
}

// write joins records with the sheet's own delimiter.
func (s *sheet) write(records [][]string) ([]byte, error) {
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = s.reader.Comma
	err := writer.WriteAll(records)
	return out.Bytes(), err
}
