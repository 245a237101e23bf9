package flightfile

import (
	"fmt"
	"math"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

const wplColumns = 12

func readWPL(text []byte, options Options) ([]route, error) {
	header := geofile.WPLHeader.FindSubmatch(text)
	if version := string(header[1]); version != "110" {
		return nil, fmt.Errorf("QGC WPL %.10s is not supported, only version 110", version)
	}
	headerLine := 1 + strings.Count(string(header[0]), "\n")

	var items []missionItem
	for i, line := range strings.Split(unixLines(text[len(header[0]):]), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if len(line) > geofile.MaxLineBytes {
			return nil, fmt.Errorf("line %d: %w", headerLine+i, geofile.ErrLongLine)
		}
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		item, err := parseWPLRow(fields)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", headerLine+i, err)
		}
		item.label = fmt.Sprintf("row %d (line %d)", item.jumpID, headerLine+i)
		if items = append(items, item); len(items) > geofile.MaxPoints {
			return nil, errTooManyPoints
		}
	}

	var pilot autopilot
	if len(items) > 0 && items[0].isHomeRow() {
		if place, isKnown := items[0].place(); isKnown {
			pilot.home = &place
			if altM := items[0].params[6]; !math.IsNaN(altM) {
				pilot.homeAltM = &altM
			}
		}
		items = items[1:]
	}
	return pilot.run(items, options)
}

// isHomeRow tells home from a mission that simply starts at row 0.
func (item missionItem) isHomeRow() bool {
	const cmdSetHome = 179
	_, hasPlace := item.place()
	isPlain := item.command == cmdWaypoint || item.command == cmdSetHome || item.command == 0
	return item.jumpID == 0 && isPlain && (frameDatums[item.frame] == geofile.AMSL || !hasPlace)
}

// parseWPLRow reads: index, current, frame, command, seven params, autocontinue.
func parseWPLRow(fields []string) (missionItem, error) {
	if len(fields) != wplColumns {
		return missionItem{}, fmt.Errorf("it has %d columns, not %d", len(fields), wplColumns)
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
			return missionItem{}, fmt.Errorf("column %d: %w", column+1, err)
		}
		if column < 4 && value != math.Trunc(value) {
			return missionItem{}, fmt.Errorf("column %d: %v is not a whole number", column+1, value)
		}
		values[column] = value
	}
	return missionItem{jumpID: int(values[0]), frame: int(values[2]), command: int(values[3]), params: [7]float64(values[4:])}, nil
}

func unixLines(text []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}
