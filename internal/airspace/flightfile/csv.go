package flightfile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// maxTitleRows is how far down a sheet the header is looked for.
const maxTitleRows = 50

// sheet is a CSV file, read as far as its header.
type sheet struct {
	// input is refilled for each row, since a quoted cell lets a row run over any number of lines.
	input   *io.LimitedReader
	reader  *csv.Reader
	header  []string
	columns map[quantity]column
}

// openSheet finds the delimiter and the row that make a header with latitude and longitude.
func openSheet(text string) (*sheet, error) {
	for _, delimiter := range ",;\t| " {
		input := &io.LimitedReader{R: strings.NewReader(text)}
		reader := csv.NewReader(input)
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
		reader.TrimLeadingSpace = delimiter != '\t'
		table := &sheet{input: input, reader: reader}
		for range maxTitleRows {
			cells, err := table.readRow()
			if err != nil {
				break
			}
			columns, err := columnsOf(cells)
			if err != nil || columns != nil {
				table.header, table.columns = cells, columns
				return table, err
			}
		}
	}
	return nil, geofile.ErrUnknownFormat
}

func (s *sheet) readRow() ([]string, error) {
	s.input.N = geofile.MaxLineBytes + 1
	cells, err := s.reader.Read()
	if s.input.N == 0 {
		return nil, geofile.ErrLongLine
	}
	return cells, err
}

// plainSheet is one with commas and no columns.
func plainSheet() *sheet {
	return &sheet{reader: csv.NewReader(strings.NewReader(""))}
}

func (d *document) parseCSV(options Options) error {
	table, err := openSheet(unixLines(d.text))
	if err != nil {
		return err
	}
	if table.isLitchi() {
		return d.parseLitchi(table, options)
	}
	d.routes, err = table.routes()
	return err
}

func (s *sheet) routes() ([]route, error) {
	var routes []route
	// A row's speed is that of the leg which leaves it.
	var speedsMPS []float64
	positions := map[string]int{}
	for rows := 0; rows <= geofile.MaxPoints; rows++ {
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			return routes, nil
		}
		if err != nil {
			return nil, err
		}

		name := row.cell(routeName)
		if _, isKnown := positions[name]; !isKnown {
			positions[name] = len(routes)
			routes, speedsMPS = append(routes, route{name: name}), append(speedsMPS, 0)
		}
		position := positions[name]
		point, datum := row.asStop(), row.datum()
		point.speedMPS = speedsMPS[position]
		speedsMPS[position] = cmp.Or(row.amount(speed), speedsMPS[position])
		if row.err != nil {
			return nil, fmt.Errorf("%s: %w", point.item, row.err)
		}
		routes[position].absorb([]route{{stops: []stop{point}, datum: datum}})
	}
	return nil, fmt.Errorf("the file has more than %d rows", geofile.MaxPoints)
}

var (
	isRemark = regexp.MustCompile("^(# |```)")
	// A spreadsheet's totals can look like one more waypoint.
	isSummary = regexp.MustCompile(`(?i)^\s*(totals?|sum|average|mean):?\s*$`)
)

// next skips blank rows, remarks, totals, and the header where a second page repeats it.
func (s *sheet) next() (*csvRow, error) {
	for {
		cells, err := s.readRow()
		if err != nil {
			return nil, err
		}
		joined := strings.TrimSpace(strings.Join(cells, ""))
		if joined == "" || isRemark.MatchString(joined) || slices.Equal(cells, s.header) || slices.ContainsFunc(cells, isSummary.MatchString) {
			continue
		}
		line, _ := s.reader.FieldPos(0)
		if len(cells) > len(s.header) && strings.TrimSpace(strings.Join(cells[len(s.header):], "")) != "" {
			return nil, fmt.Errorf("line %d has %d cells, but the header has %d: is a comma inside a cell unquoted?", line, len(cells), len(s.header))
		}
		return &csvRow{sheet: s, line: line, cells: cells}, nil
	}
}
