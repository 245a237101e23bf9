package flightfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// readRequest reads a plan request saved as a file, so that options apply to it as to any other.
func readRequest(text []byte) ([]route, error) {
	var request struct {
		AltitudeReference string `json:"altitude_reference"`
		Waypoints         []struct {
			Lat, Lon *float64
			AltM     *float64 `json:"alt_m"`
			Time     string

			TimeUncertaintyS     float64 `json:"time_uncertainty_s"`
			HorizontalAllowanceM float64 `json:"horizontal_allowance_m"`
			VerticalAllowanceM   float64 `json:"vertical_allowance_m"`
		}
	}
	if err := cmp.Or(geofile.DecodeJSON(text, &request), refuseRepeats(text)); err != nil {
		return nil, err
	}
	var filed route
	var err error
	if filed.settings, err = settingsOf(text); err != nil {
		return nil, err
	}
	if filed.datum, err = geofile.ParseDatum(request.AltitudeReference); err != nil {
		return nil, fmt.Errorf("altitude_reference: %w", err)
	}
	for i, waypoint := range request.Waypoints {
		item := fmt.Sprintf("waypoints[%d]", i)
		if waypoint.Lat == nil || waypoint.Lon == nil {
			return nil, fmt.Errorf("%s needs lat and lon", item)
		}
		at, err := geofile.ParseOptionalTime(waypoint.Time)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item, err)
		}
		filed.stops = append(filed.stops, stop{
			item: item, Point: zone.Point{Lat: *waypoint.Lat, Lon: *waypoint.Lon}, altM: waypoint.AltM, at: at,
			waypoint: flight.Waypoint{
				TimeUncertaintyS: waypoint.TimeUncertaintyS, HorizontalAllowanceM: waypoint.HorizontalAllowanceM, VerticalAllowanceM: waypoint.VerticalAllowanceM,
			},
		})
	}
	return []route{filed}, nil
}

// settingsOf keeps every member of a request for the planner to judge, except that a file never commits itself.
func settingsOf(text []byte) (map[string]any, error) {
	var members map[string]json.RawMessage
	err := geofile.DecodeJSON(text, &members)
	settings := map[string]any{}
	for name, member := range members {
		settings[name] = member
	}
	delete(settings, "commit")
	return settings, err
}

// refuseRepeats is for files whose JSON is passed on as it stands, since the API takes no field twice.
func refuseRepeats(text []byte) error {
	err := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true)).SkipValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("the field %.100q is given twice: keep one", syntax.JSONPointer)
	}
	return nil
}

// volume4D is an ASTM F3548 volume. The planner checks its shape; here it is only found and moved in time.
type volume4D struct {
	Volume json.RawMessage `json:"volume"`
	Start  f3548Time       `json:"time_start"`
	End    f3548Time       `json:"time_end"`
}

type f3548Time struct {
	Value  string `json:"value"`
	Format string `json:"format"`
}

// f3548Holder is any of the messages that carry volumes, or a volume itself.
type f3548Holder struct {
	volume4D
	Volumes, Extents geofile.List[volume4D]
	OffNominal       geofile.List[volume4D] `json:"off_nominal_volumes"`
	Details          *f3548Holder
	Intent           *f3548Holder `json:"operational_intent"`
	Vehicle          json.RawMessage
	Waypoints        []json.RawMessage
}

func (h *f3548Holder) all() []volume4D {
	switch {
	case h == nil:
		return nil
	case h.Volume != nil:
		return []volume4D{h.volume4D}
	default:
		return slices.Concat(h.Volumes, h.Extents, h.OffNominal, h.Details.all(), h.Intent.all())
	}
}

func readVolumes(text []byte, options Options) (Reading, error) {
	if options.AltM != nil || options.SpeedMPS > 0 {
		return Reading{}, errors.New("volumes carry their own heights and times, so --alt and --speed do not apply")
	}
	holders, err := geofile.DecodeOneOrMany[f3548Holder](text)
	if err := cmp.Or(err, refuseRepeats(text)); err != nil {
		return Reading{}, err
	}
	var volumes []volume4D
	for _, holder := range holders {
		if len(holder.Waypoints) > 0 {
			return Reading{}, errors.New("the file has both waypoints and volumes: keep one")
		}
		volumes = append(volumes, holder.all()...)
	}
	if len(volumes) == 0 {
		return Reading{}, errors.New("the file holds no volumes")
	}
	if err := reschedule(volumes, options.Depart); err != nil {
		return Reading{}, err
	}

	settings := map[string]any{}
	if isPlanRequest := holders[0].Vehicle != nil; isPlanRequest {
		if settings, err = settingsOf(text); err != nil {
			return Reading{}, err
		}
	}
	settings["volumes"] = volumes
	return Reading{settings: settings}, nil
}

// reschedule checks the volumes' times and, given a departure, moves them together so that the first starts then.
func reschedule(volumes []volume4D, depart time.Time) error {
	spans := make([]zone.Span, len(volumes))
	for i, volume := range volumes {
		var err error
		if spans[i].Start, err = geofile.ParseTime(volume.Start.Value); err != nil {
			return fmt.Errorf("volume %d: time_start: %w", i+1, err)
		}
		if spans[i].End, err = geofile.ParseTime(volume.End.Value); err != nil {
			return fmt.Errorf("volume %d: time_end: %w", i+1, err)
		}
	}
	var shift time.Duration
	if !depart.IsZero() {
		shift = depart.Sub(slices.MinFunc(spans, func(a, b zone.Span) int { return a.Start.Compare(b.Start) }).Start)
	}
	for i, span := range spans {
		volumes[i].Start = f3548Time{span.Start.Add(shift).Format(time.RFC3339Nano), "RFC3339"}
		volumes[i].End = f3548Time{span.End.Add(shift).Format(time.RFC3339Nano), "RFC3339"}
	}
	return nil
}
