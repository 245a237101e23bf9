package flightfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// qgcPattern is a plan's complex item, which the ground station turns into commands when it uploads it.
type qgcPattern struct {
	Kind string `json:"complexItemType"`
	// A survey or a corridor scan lists its commands.
	Transects struct{ Items []json.RawMessage } `json:"TransectStyleComplexItem"`

	// A structure scan:
	Polygon                                          []position
	Layers                                           float64
	EntranceAltitude, ScanBottomAlt, StructureHeight float64
	CameraCalc                                       struct{ DistanceToSurface float64 }

	// A landing. Older plans call the approach the loiter.
	LandingApproachCoordinate, LoiterCoordinate, LandCoordinate position
	LoiterRadius, FinalApproachSpeed                            float64
	UseLoiterToAlt, AltitudesAreRelative                        *bool
	LoiterClockwise, UseDoChangeSpeed                           bool
	StopTakingPhotos, StopVideoPhotos                           bool
}

func patternRows(text json.RawMessage, label string) (rows []row, err error) {
	var pattern qgcPattern
	if err := geofile.DecodeJSON(text, &pattern); err != nil {
		return nil, err
	}
	switch {
	case pattern.Kind == "StructureScan" && pattern.StructureHeight > 0:
		return pattern.structureScan(label)
	case pattern.Kind == "fwLandingPattern":
		return pattern.landing(label, cmdLand)
	case pattern.Kind == "vtolLandingPattern":
		return pattern.landing(label, cmdVTOLLand)
	case len(pattern.Transects.Items) == 0:
		return nil, fmt.Errorf("the %.40s pattern holds no waypoints, only the settings to make them: "+
			"open the plan in QGroundControl and save it again", pattern.Kind)
	}
	for i, text := range pattern.Transects.Items {
		var item qgcItem
		err := geofile.DecodeJSON(text, &item)
		r, rowErr := item.row(text, fmt.Sprintf("%s, step %d", label, i+1))
		if err := cmp.Or(err, rowErr); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (p qgcPattern) structureScan(label string) ([]row, error) {
	outline, err := placesOf(p.Polygon)
	outline = slices.Compact(outline)
	switch standOffM := p.CameraCalc.DistanceToSurface; {
	case err != nil:
		return nil, err
	case len(outline) < 3 || len(outline) > flight.MaxVertices:
		return nil, fmt.Errorf("the structure's outline has %d corners, and needs from 3 to %d", len(outline), flight.MaxVertices)
	case math.Abs(standOffM) > 10_000 || p.Layers > 10_000 || max(p.StructureHeight, math.Abs(p.ScanBottomAlt)) > flight.HighestAltM:
		return nil, errors.New("the structure scan's distance, layers or heights are too large to fly")
	}
	return []row{{
		label: label, frame: frameAboveHome, params: [7]float64{6: p.EntranceAltitude},
		structure: &flightmodel.Structure{
			Outline: outline, StandOffM: p.CameraCalc.DistanceToSurface, Layers: max(int(p.Layers), 1), BottomM: p.ScanBottomAlt, TopM: p.StructureHeight,
		},
	}}, nil
}

// landing lays the pattern out as QGroundControl does.
func (p qgcPattern) landing(label string, landCommand int) ([]row, error) {
	approach := p.LandingApproachCoordinate
	if approach == nil {
		approach = p.LoiterCoordinate
	}
	places, err := placesOf([]position{approach, p.LandCoordinate})
	if err != nil {
		return nil, err
	}
	frame := frameAboveHome
	if p.AltitudesAreRelative != nil && !*p.AltitudesAreRelative {
		frame = frameAMSL
	}
	var rows []row
	add := func(command, frame int, params ...float64) {
		r := row{label: label, command: command, frame: frame}
		copy(r.params[:], params)
		rows = append(rows, r)
	}

	const cmdTriggerDistance, cmdStopPhotos, cmdStopVideo = 206, 2001, 2501
	add(cmdLandStart, frameMission)
	if p.UseDoChangeSpeed {
		add(cmdChangeSpeed, frameMission, 0, p.FinalApproachSpeed, -1)
	}
	if p.StopTakingPhotos {
		add(cmdTriggerDistance, frameMission)
		add(cmdStopPhotos, frameMission)
	}
	if p.StopVideoPhotos {
		add(cmdStopVideo, frameMission)
	}
	if p.UseLoiterToAlt == nil || *p.UseLoiterToAlt {
		radiusM := p.LoiterRadius
		if !p.LoiterClockwise {
			radiusM = -radiusM
		}
		add(cmdLoiterToAlt, frame, 1, radiusM, 0, 1, places[0].Lat, places[0].Lon, approach.heightM())
	} else {
		add(cmdWaypoint, frame, 0, 0, 0, math.NaN(), places[0].Lat, places[0].Lon, approach.heightM())
	}
	add(landCommand, frame, 0, 0, 0, 0, places[1].Lat, places[1].Lon, p.LandCoordinate.heightM())
	return rows, nil
}
