package flightfile

import (
	"errors"
	"fmt"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// qgcPlan is the part of a QGroundControl .plan file that shapes the path.
type qgcPlan struct {
	FileType      string `json:"fileType"`
	Version       int    `json:"version"`
	GroundStation string `json:"groundStation"`
	Mission       struct {
		Version      int        `json:"version"`
		FirmwareType int        `json:"firmwareType"`
		VehicleType  int        `json:"vehicleType"`
		HoverSpeed   float64    `json:"hoverSpeed"`
		CruiseSpeed  float64    `json:"cruiseSpeed"`
		Home         []*float64 `json:"plannedHomePosition"`
		Items        []qgcItem  `json:"items"`
	} `json:"mission"`
}

type qgcItem struct {
	Type         string     `json:"type"`
	Command      int        `json:"command"`
	Frame        *int       `json:"frame"`
	JumpID       int        `json:"doJumpId"`
	AutoContinue *bool      `json:"autoContinue"`
	Params       []*float64 `json:"params"`
	// Coordinate holds the last three params in plans from before version 3.3.
	Coordinate []*float64 `json:"coordinate,omitempty"`

	Pattern   string `json:"complexItemType,omitempty"`
	Transects struct {
		Items []qgcItem
	} `json:"TransectStyleComplexItem,omitzero"`
}

func readQGCPlan(text []byte, options Options) ([]route, error) {
	var plan qgcPlan
	if err := geofile.DecodeJSON(text, &plan); err != nil {
		return nil, err
	}
	if plan.FileType != "Plan" {
		return nil, fmt.Errorf(`fileType is %.40q, not "Plan"`, plan.FileType)
	}
	frame, err := airframeOf(plan.Mission.VehicleType)
	if err != nil {
		return nil, err
	}
	pilot := autopilot{airframe: frame, hoverMPS: max(plan.Mission.HoverSpeed, 0), cruiseMPS: max(plan.Mission.CruiseSpeed, 0)}
	if home := plan.Mission.Home; len(home) >= 2 && home[0] != nil && home[1] != nil && (*home[0] != 0 || *home[1] != 0) {
		pilot.home = &Point{Lat: *home[0], Lon: *home[1]}
		if len(home) > 2 {
			pilot.homeAltM = home[2]
		}
	}
	items, err := flattenQGCItems(plan.Mission.Items, "item")
	if err != nil {
		return nil, err
	}
	return pilot.run(items, options)
}

// airframeOf reads a MAV_TYPE.
func airframeOf(vehicleType int) (airframe, error) {
	switch vehicleType {
	case 1:
		return fixedWing, nil
	case 19, 20, 21, 22, 23, 24, 25:
		return vtol, nil
	case 10, 11, 12:
		return 0, fmt.Errorf("vehicleType %d is a rover, boat or submarine", vehicleType)
	default:
		return multirotor, nil
	}
}

// flattenQGCItems puts each survey's points in the place of the survey.
func flattenQGCItems(items []qgcItem, noun string) ([]missionItem, error) {
	var flat []missionItem
	for i, item := range items {
		label := fmt.Sprintf("%s %d", noun, i+1)
		if item.Type != "ComplexItem" {
			simple, err := item.simple(label, i == len(items)-1)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", label, err)
			}
			flat = append(flat, simple)
			continue
		}
		if len(item.Transects.Items) == 0 {
			return nil, fmt.Errorf("%s: the %.40s pattern holds no waypoints, only the settings to make them: "+
				"upload the plan, download it from the vehicle and save that", label, item.Pattern)
		}
		nested, err := flattenQGCItems(item.Transects.Items, label+", step")
		if err != nil {
			return nil, err
		}
		flat = append(flat, nested...)
	}
	return flat, nil
}

func (item qgcItem) simple(label string, isLast bool) (missionItem, error) {
	params := append(item.Params, item.Coordinate...)
	switch {
	case len(params) < 7:
		return missionItem{}, fmt.Errorf("it has %d params, not 7", len(params))
	case item.Frame == nil:
		return missionItem{}, errors.New("it has no frame")
	case item.AutoContinue != nil && !*item.AutoContinue && !isLast:
		return missionItem{}, errors.New("autoContinue is off, so the vehicle waits there for an unknown time")
	}
	simple := missionItem{label: label, jumpID: item.JumpID, command: item.Command, frame: *item.Frame}
	for i, param := range params[:7] {
		simple.params[i] = math.NaN()
		if param != nil {
			simple.params[i] = *param
		}
	}
	return simple, nil
}
