package flightfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

const wplColumns = 12

func (d *document) parseWPL(options Options) (err error) {
	if d.rows, err = wplRows(d.text); err != nil {
		return err
	}
	d.mission = &flightmodel.Mission{}
	home := homeRow(*d.mission)
	if len(d.rows) > 0 && d.rows[0].isHome(options.Vehicle.Autopilot) {
		home, d.rows = d.rows[0], d.rows[1:]
		if d.mission.Home, err = home.place(); err != nil {
			return fmt.Errorf("%s: %w", home.label, err)
		}
		if d.mission.Home != nil && home.isAboveSea() {
			d.mission.HomeAltM = new(home.number(6))
		}
	}
	d.rewrite = func(items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error) {
		return writeWPL(home, reviseRows(d.rows, items, vehicle.Autopilot))
	}
	d.mission.Items, err = itemsOf(d.rows)
	return err
}

func wplRows(text []byte) (rows []row, err error) {
	header := geofile.WPLHeader.FindSubmatch(text)
	if version := string(header[1]); version != "110" {
		return nil, fmt.Errorf("QGC WPL %.10s is not supported, only version 110", version)
	}
	headerLine := 1 + strings.Count(string(header[0]), "\n")
	for i, line := range strings.Split(unixLines(text[len(header[0]):]), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if len(line) > geofile.MaxLineBytes {
			return nil, fmt.Errorf("line %d: %w", headerLine+i, geofile.ErrLongLine)
		}
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		r, err := parseWPLRow(fields)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", headerLine+i, err)
		}
		r.label = fmt.Sprintf("row %d (line %d)", r.jumpID, headerLine+i)
		if rows = append(rows, r); len(rows) > geofile.MaxPoints {
			return nil, errTooManyPoints
		}
	}
	return rows, nil
}

// isHome tells home from a mission that simply starts at row 0. ArduPilot never flies to a waypoint there.
func (r row) isHome(autopilot flight.Autopilot) bool {
	place, _ := r.place()
	isPlain := r.command == cmdWaypoint || r.command == cmdSetHome || r.command == 0
	return r.jumpID == 0 && isPlain && (r.isAboveSea() || place == nil || autopilot != flight.PX4)
}

func (r row) isAboveSea() bool {
	datum, isGlobal := frameDatums[r.frame]
	return isGlobal && datum == flightmodel.AboveSea
}

// homeRow is all zeros where home is unknown, as ground stations write it.
func homeRow(mission flightmodel.Mission) row {
	home := row{command: cmdWaypoint}
	home.set(flightmodel.Item{Place: mission.Home})
	if mission.HomeAltM != nil {
		home.params[6] = *mission.HomeAltM
	}
	return home
}

// parseWPLRow reads: index, current, frame, command, seven params, autocontinue.
func parseWPLRow(fields []string) (row, error) {
	if len(fields) != wplColumns {
		return row{}, fmt.Errorf("it has %d columns, not %d", len(fields), wplColumns)
	}
	var values [wplColumns - 1]float64
	for column := range values {
		if column >= 4 && strings.EqualFold(fields[column], "nan") {
			values[column] = math.NaN()
			continue
		}
		// Some ground stations write the decimal comma of their locale.
		value, err := geofile.ParseNumber(strings.Replace(fields[column], ",", ".", 1))
		if err != nil {
			return row{}, fmt.Errorf("column %d: %w", column+1, err)
		}
		if column < 4 && (value != math.Trunc(value) || math.Abs(value) > math.MaxInt32) {
			return row{}, fmt.Errorf("column %d: %v is not a whole number", column+1, value)
		}
		values[column] = value
	}
	return row{
		jumpID: int(values[0]), frame: int(values[2]), command: int(values[3]), params: [7]float64(values[4:]), pauses: fields[wplColumns-1] == "0",
	}, nil
}

// writeWPL numbers the rows from home on, and points their jumps at the new numbers.
func writeWPL(home row, rows []row) ([]byte, error) {
	numbers := map[float64]float64{}
	for i, r := range rows {
		numbers[float64(r.jumpID)] = float64(i + 1)
	}
	flag := map[bool]int{true: 1}
	out := bytes.NewBufferString("QGC WPL 110\n")
	for number, r := range append([]row{home}, rows...) {
		if r.structure != nil {
			return nil, errors.New("a structure scan has no waypoints to put in a QGC WPL file: export it as a plan")
		}
		if r.command == cmdJump {
			r.params[0] = numbers[r.params[0]]
		}
		fmt.Fprintf(out, "%d\t%d\t%d\t%d", number, flag[number == 0], r.frame, r.command)
		for _, param := range r.params {
			out.WriteString("\t" + decimal(param))
		}
		fmt.Fprintf(out, "\t%d\n", flag[!r.pauses])
	}
	return out.Bytes(), nil
}

// decimal writes a number in full, with no exponent.
func decimal(value float64) string {
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func unixLines(text []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}
