package flightfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// csvRow reads the cells of one row, and keeps the first error.
type csvRow struct {
	*sheet
	line  int
	cells []string
	err   error
}

func (r *csvRow) asStop() stop {
	s := stop{item: fmt.Sprintf("line %d", r.line), holdS: r.amount(holdTime), at: r.time(), row: r}
	s.Lat, s.Lon = r.degrees(latitude, "N", "S"), r.degrees(longitude, "E", "W")
	if r.cell(altitude) != "" {
		s.altM = new(r.number(altitude))
	}
	return s
}

func (r *csvRow) cell(held quantity) string {
	c, exists := r.columns[held]
	if !exists || c.index >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[c.index])
}

func (r *csvRow) fail(held quantity, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("%s: %w", r.columns[held].header, err)
	}
}

var (
	// groupedThousands matches 1,234 and 1.234, in which the mark may or may not be a decimal one.
	groupedThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.,])\d{3}$`)
	digitSpacing     = strings.NewReplacer("\u00a0", "", "\u202f", "", "'", "", "’", "")
)

// number reads a cell in the column's unit. The latitude shows which decimal mark the sheet uses.
func (r *csvRow) number(held quantity) float64 {
	text, scale := r.withoutUnit(held, digitSpacing.Replace(r.cell(held)))
	mark, grouping := ".", ","
	if strings.Contains(r.cell(latitude), ",") {
		mark, grouping = ",", "."
	}
	if match := groupedThousands.FindStringSubmatch(text); match != nil && match[1] != mark {
		r.fail(held, fmt.Errorf("%q could be a fraction or thousands: write it without a thousands separator", text))
	}
	if strings.Contains(text, grouping) && strings.LastIndex(text, mark) > strings.LastIndex(text, grouping) {
		text = strings.ReplaceAll(text, grouping, "")
	}
	value, err := geofile.ParseNumber(strings.Replace(text, ",", ".", 1))
	r.fail(held, err)
	return value * scale
}

// withoutUnit takes a unit off the end of a cell, and gives the scale that applies.
func (r *csvRow) withoutUnit(held quantity, text string) (string, float64) {
	digits := strings.TrimRightFunc(text, func(c rune) bool { return unicode.IsLetter(c) || c == '/' })
	scale, hasUnit := unitScales[held][strings.Join(headerWords(text[len(digits):]), "")]
	if !hasUnit {
		return text, r.columns[held].scale
	}
	if c := r.columns[held]; c.namesUnit && c.scale != scale {
		r.fail(held, fmt.Errorf("%q is not in the header's unit", text))
	}
	return strings.TrimSpace(digits), scale
}

// amount is a number that may be left blank and cannot be negative.
func (r *csvRow) amount(held quantity) float64 {
	if r.cell(held) == "" {
		return 0
	}
	value := r.number(held)
	if value < 0 {
		r.fail(held, fmt.Errorf("%s cannot be negative", r.cell(held)))
	}
	return value
}

// sexagesimal matches 47.39 N, N47°23.86' and 47°23'52.1"N.
var sexagesimal = regexp.MustCompile(`^([NSEW-]?)\s*([\d.]+)(?:[°º\s]+(?:([\d.]+)(?:['′’\s]+(?:([\d.]+)["″”']*)?)?)?)?\s*([NSEW]?)$`)

func (r *csvRow) degrees(held quantity, positive, negative string) float64 {
	text := strings.Replace(strings.ToUpper(r.cell(held)), ",", ".", 1)
	match := sexagesimal.FindStringSubmatch(text)
	if match == nil {
		degrees, err := geofile.ParseNumber(text)
		r.fail(held, err)
		return degrees
	}
	degrees := 0.0
	for i, perDegree := range []float64{1, 60, 3600} {
		part, err := geofile.ParseNumber(cmp.Or(match[2+i], "0"))
		if err == nil && i > 0 && part >= 60 {
			err = fmt.Errorf("%q has 60 or more minutes or seconds", text)
		}
		r.fail(held, err)
		degrees += part / perDegree
	}
	switch match[1] + match[5] {
	case "", positive:
		return degrees
	case "-", negative:
		return -degrees
	default:
		r.fail(held, fmt.Errorf("%q is not a %s", text, held))
		return 0
	}
}

func (r *csvRow) time() time.Time {
	text := r.cell(moment)
	if text == "" {
		return time.Time{}
	}
	if _, err := geofile.ParseNumber(strings.Replace(text, ",", ".", 1)); err != nil {
		if at, err := geofile.ParseTime(text + "Z"); err == nil && r.columns[moment].isUTC {
			return at
		}
		at, err := geofile.ParseTime(text)
		r.fail(moment, err)
		return at
	}

	// A number is Unix time or seconds of flight. Spreadsheet day numbers, from 36526 in 2000, lie between.
	const maxElapsedS, minUnixS, maxUnixS = 30_000, 1e9, 1e10
	seconds := r.amount(moment)
	if seconds >= 1000*minUnixS {
		seconds /= 1000
	}
	if seconds > maxElapsedS && (seconds < minUnixS || seconds > maxUnixS) {
		r.fail(moment, fmt.Errorf("%s is neither seconds of flight nor Unix time: write a time such as 2027-01-05T10:00:00Z", text))
	}
	return time.Unix(0, 0).Add(time.Duration(seconds * float64(time.Second))).Round(time.Millisecond)
}

func (r *csvRow) datum() geofile.Datum {
	named, err := geofile.ParseDatum(r.cell(reference))
	r.fail(reference, err)
	switch mode := code(r.cell(litchiMode)); mode {
	case "":
	case "0":
		named = geofile.AboveHome
	case "1", "relativeToGround":
		named = geofile.AboveTerrain
	case "absolute":
		named = geofile.AMSL
	default:
		named, err = geofile.ParseDatum(mode)
		r.fail(litchiMode, err)
	}
	inHeader := r.columns[altitude].datum
	if named != "" && inHeader != "" && named != inHeader {
		r.fail(altitude, fmt.Errorf("the row says that its height counts from %s", named))
	}
	return cmp.Or(named, inHeader)
}

// code tidies a cell that may be a numbered choice, which a program that has only floats writes as 1.0.
func code(cell string) string {
	if value, err := geofile.ParseNumber(strings.Replace(cell, ",", ".", 1)); err == nil {
		return decimal(value + 0) // adding zero turns a negative zero into a plain one
	}
	return strings.TrimSpace(cell)
}
