package geofile

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const MetresPerFoot = 0.3048

func IsFinite(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0)
}

func ParseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), "−", "-", 1), 64)
	if err != nil || !IsFinite(value) {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	return value, nil
}

// ParseTime reads RFC 3339 and its near spellings. A time with no offset could be any of two dozen instants.
func ParseTime(text string) (time.Time, error) {
	tidied := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	tidied = strings.NewReplacer(" ", "", "UTC+", "+", "UTC-", "-", "UTC", "Z", "/", "-").Replace(tidied)
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "20060102T150405"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if at, err := time.Parse(clock+offset, tidied); err == nil {
				return at.UTC(), nil
			}
		}
		if _, err := time.Parse(clock, tidied); err == nil {
			return time.Time{}, fmt.Errorf("the time %.40q has no UTC offset: end it with Z or an offset such as +02:00", text)
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2027-01-05T10:00:00Z", text)
}

// ParseOptionalTime gives the zero time for blank text.
func ParseOptionalTime(text string) (time.Time, error) {
	if strings.TrimSpace(text) == "" {
		return time.Time{}, nil
	}
	return ParseTime(text)
}

// Datum is what a height is measured from.
type Datum string

// The datums that files use. The last two are worded for messages.
const (
	W84          Datum = "W84"
	AMSL         Datum = "AMSL"
	AboveHome    Datum = "the take-off point"
	AboveTerrain Datum = "the terrain"
)

// DatumNames are the words that files use for a datum, in upper case.
var DatumNames = map[string]Datum{
	"W84": W84, "WGS84": W84, "HAE": W84, "ELLIPSOID": W84, "ELLIPSOIDAL": W84,
	"AMSL": AMSL, "MSL": AMSL, "ASL": AMSL, "EGM96": AMSL,
	"AGL": AboveTerrain, "SFC": AboveTerrain, "GND": AboveTerrain,
	"REL": AboveHome, "RELATIVE": AboveHome, "ATO": AboveHome, "HOME": AboveHome,
}

// ParseDatum gives the empty datum for blank text.
func ParseDatum(text string) (Datum, error) {
	word := strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.ToUpper(text))
	datum, known := DatumNames[word]
	if !known && word != "" {
		return "", fmt.Errorf("%.40q is not a height reference such as AMSL, W84 or AGL", text)
	}
	return datum, nil
}

// prose is a JSON string or number as text, since publishers mix the two. Null is empty.
type prose string

func (p *prose) UnmarshalJSON(text []byte) error {
	if text[0] == '"' || text[0] == 'n' {
		return json.Unmarshal(text, (*string)(p))
	}
	*p = prose(text)
	return nil
}

// Scalar is prose that is short, since it may be parsed again for each part of a feature.
type Scalar string

func (s *Scalar) UnmarshalJSON(text []byte) error {
	if len(text) > MaxScalarBytes {
		return fmt.Errorf("the value that starts %.20s is longer than %d bytes", text, MaxScalarBytes)
	}
	return (*prose)(s).UnmarshalJSON(text)
}

func (s Scalar) Upper() string {
	return strings.ToUpper(strings.TrimSpace(string(s)))
}

// Label is a name or message: prose, or ED-318's list of translations, of which it keeps the first.
type Label string

func (l *Label) UnmarshalJSON(text []byte) error {
	var translations List[struct{ Text prose }]
	if json.Unmarshal(text, &translations) != nil {
		return (*prose)(l).UnmarshalJSON(text)
	}
	if len(translations) > 0 {
		*l = Label(translations[0].Text)
	}
	return nil
}
