package wire

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

type stop struct {
	Lat  float64   `json:"lat"`
	Time time.Time `json:"time"`
}

type trip struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	Stops []stop `json:"stops"`
	Value Raw    `json:"value"`
}

func TestDecodeNamesTheField(t *testing.T) {
	for input, want := range map[string]string{
		`{"stops":[{},{"lat":"north"}]}`:             "stops[1].lat must be a number",
		`{"stops":[{"time":"2027-01-05T10:00:00"}]}`: "stops[0].time must be an RFC 3339 time",
		`{"stops":[{"lat":1e999}]}`:                  "stops[0].lat is out of range",
		`{"count":1.5}`:                              "count must be a whole number",
		`{"Name":"x"}`:                               "Name is not a known field",
		`{"value":{"a":["\u0000"]}}`:                 "value.a[0] contains a NUL",
		`{"name":"a","name":"b"}`:                    "in name: duplicate",
		"{\"name\":\"\xff\"}":                        "in name: invalid UTF-8",
		`[]`:                                         "the top level must be an object",
		`{"name":`:                                   "malformed at byte 8",
	} {
		err := Decode([]byte(input), new(trip))
		if err == nil || !strings.Contains(fault.From(err).Detail, want) {
			t.Errorf("%s: got %v, want %q", input, err, want)
		}
	}
}

func TestDecodeKeepsWhatIsValid(t *testing.T) {
	var got trip
	if err := Decode([]byte("\uFEFF"+`{"name":"\\u0000","value":9007199254740993}`), &got); err != nil {
		t.Fatal(err)
	}
	if got.Name != `\u0000` || string(got.Value) != "9007199254740993" {
		t.Errorf("got %+v", got)
	}
}
