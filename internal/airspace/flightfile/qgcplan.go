package flightfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// qgcPlan is the part of a QGroundControl .plan file that shapes the path. Its hoverSpeed and
// cruiseSpeed do not: they feed the ground station's estimates, and the vehicle never receives them.
type qgcPlan struct {
	FileType string
	Mission  struct {
		FirmwareType, VehicleType whole
		Home                      position `json:"plannedHomePosition"`
		Items                     []json.RawMessage
	}
	GeoFence    qgcFence
	RallyPoints struct{ Points []position }
}

type qgcFence struct {
	Circles []struct {
		Inclusion bool
		Circle    struct {
			Center position
			Radius float64
		}
	}
	Polygons []struct {
		Inclusion bool
		Polygon   []position
	}
	// Polygon is the one area of a version 1 fence.
	Polygon []position
}

type qgcItem struct {
	Type         string
	Command      whole
	Frame        *whole
	JumpID       whole `json:"doJumpId"`
	AutoContinue *bool
	Params       []*float64
	// Coordinate holds the last three params in plans from before version 3.3.
	Coordinate []*float64
}

// whole is a whole number, which a script may have written as 16.0.
type whole int

func (w *whole) UnmarshalJSON(text []byte) error {
	var value float64
	if err := json.Unmarshal(text, &value); err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		return fmt.Errorf("%.40s is not a whole number", text)
	}
	*w = whole(value)
	return nil
}

// position is a latitude, a longitude and perhaps a height.
type position []*float64

func (p position) place() (*flightmodel.Place, error) {
	if len(p) < 2 || p[0] == nil || p[1] == nil {
		return nil, errors.New("a position needs a latitude and a longitude")
	}
	return placeAt(*p[0], *p[1])
}

func (p position) heightM() float64 {
	if len(p) < 3 || p[2] == nil {
		return 0
	}
	return *p[2]
}

func placesOf(positions []position) ([]flightmodel.Place, error) {
	places := make([]flightmodel.Place, len(positions))
	for i, p := range positions {
		place, err := p.place()
		if err != nil {
			return nil, err
		}
		places[i] = *place
	}
	return places, nil
}

// The MAV_AUTOPILOT and MAV_TYPE numbers. Where several mean one airframe, the first is the one written.
var (
	firmwareTypes = map[flight.Autopilot][]int{flight.ArduPilot: {3}, flight.PX4: {12}}
	vehicleTypes  = map[flight.Airframe][]int{
		flight.FixedWing: {1}, flight.Multirotor: {2, 3, 4, 13, 14, 15, 29, 35, 43}, flight.VTOL: {22, 19, 20, 21, 23, 24, 25},
	}
)

// nameOf is empty for a number that the table lacks.
func nameOf[Name ~string](table map[Name][]int, number whole) Name {
	for name, numbers := range table {
		if slices.Contains(numbers, int(number)) {
			return name
		}
	}
	return ""
}

func (d *document) parsePlan() (err error) {
	var plan qgcPlan
	if err := geofile.DecodeJSON(d.text, &plan); err != nil {
		return err
	}
	if plan.FileType != "Plan" {
		return fmt.Errorf(`fileType is %.40q, not "Plan"`, plan.FileType)
	}
	if kind := plan.Mission.VehicleType; kind >= 10 && kind <= 12 {
		return fmt.Errorf("vehicleType %d is a rover, boat or submarine", kind)
	}
	d.mission = &flightmodel.Mission{Airframe: nameOf(vehicleTypes, plan.Mission.VehicleType), Autopilot: nameOf(firmwareTypes, plan.Mission.FirmwareType)}
	if home, err := plan.Mission.Home.place(); err == nil && *home != (flightmodel.Place{}) {
		d.mission.Home, d.mission.HomeAltM = home, new(plan.Mission.Home.heightM())
	}
	rally, err := placesOf(plan.RallyPoints.Points)
	if err != nil {
		return fmt.Errorf("rallyPoints: %w", err)
	}
	const maxRallyPoints = 100
	if len(rally) > maxRallyPoints {
		return geofile.TooMany(maxRallyPoints, "rally points")
	}
	for i, place := range rally {
		d.mission.Rally = append(d.mission.Rally, flightmodel.RallyPoint{Place: place, AboveHomeM: plan.RallyPoints.Points[i].heightM()})
	}
	if d.fence, err = plan.GeoFence.areas(); err != nil {
		return fmt.Errorf("geoFence: %w", err)
	}

	for i, text := range plan.Mission.Items {
		label := fmt.Sprintf("item %d", i+1)
		rows, err := planRows(text, label)
		if err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
		for _, r := range rows {
			r.planItem = i
			d.rows = append(d.rows, r)
		}
	}
	d.rewrite = func(items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error) {
		return rewritePlan(d.text, plan.Mission.Items, d.rows, reviseRows(d.rows, items, vehicle.Autopilot))
	}
	d.mission.Items, err = itemsOf(d.rows)
	return err
}

func (f qgcFence) areas() (areas []flight.FenceArea, err error) {
	sides := map[bool]flight.Side{true: flight.Inside, false: flight.Outside}
	addPolygon := func(corners []position, inclusion bool) error {
		outline, err := placesOf(corners)
		if len(outline) > 0 {
			areas = append(areas, flight.FenceArea{Keep: sides[inclusion], OutlinePolygon: flightmodel.Polygon(outline)})
		}
		return err
	}
	for _, area := range f.Polygons {
		if err := addPolygon(area.Polygon, area.Inclusion); err != nil {
			return nil, err
		}
	}
	for _, area := range f.Circles {
		centre, err := area.Circle.Center.place()
		if err != nil {
			return nil, err
		}
		areas = append(areas, flight.FenceArea{Keep: sides[area.Inclusion], OutlineCircle: centre.Circle(area.Circle.Radius)})
	}
	err = addPolygon(f.Polygon, true)
	return areas, err
}

// planRows gives the one row of a simple item, or those that a pattern stands for.
func planRows(text json.RawMessage, label string) ([]row, error) {
	var item qgcItem
	if err := geofile.DecodeJSON(text, &item); err != nil {
		return nil, err
	}
	if item.Type == "ComplexItem" {
		return patternRows(text, label)
	}
	simple, err := item.row(text, label)
	return []row{simple}, err
}

func (item qgcItem) row(text json.RawMessage, label string) (row, error) {
	params := append(item.Params, item.Coordinate...)
	switch {
	case len(params) < 7:
		return row{}, fmt.Errorf("it has %d params, not 7", len(params))
	case item.Frame == nil:
		return row{}, errors.New("it has no frame")
	}
	r := row{label: label, json: text, jumpID: int(item.JumpID), command: int(item.Command), frame: int(*item.Frame), pauses: item.AutoContinue != nil && !*item.AutoContinue}
	for i, param := range params[:7] {
		r.params[i] = math.NaN()
		if param != nil {
			r.params[i] = *param
		}
	}
	return r, nil
}
