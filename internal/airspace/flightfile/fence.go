package flightfile

import (
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// copterFenceHeightM is ArduCopter's FENCE_ALT_MAX above home. By default it applies whenever the fence does.
const copterFenceHeightM = 100

// heightErrorM is how much higher above home than booked the mission may fly. Only a height that counts from
// home owes nothing to elevation data.
func (d document) heightErrorM(options Options) float64 {
	if slices.ContainsFunc(d.mission.Items, func(item flightmodel.Item) bool {
		return item.Kind != flightmodel.Land && item.Height != nil && item.Height.Datum != flightmodel.AboveHome
	}) {
		return options.TerrainErrorM
	}
	return 0
}

// addFenceCeiling gives an ArduCopter's fence the ceiling that is set in the vehicle, and not in the file.
// A mission that surely flies above the default shows that it has been raised, but only that far.
func (r *Reading) addFenceCeiling(errorM float64) error {
	if len(r.Fence) == 0 || r.Vehicle.Autopilot != flight.ArduPilot || r.Vehicle.Airframe != flight.Multirotor {
		return nil
	}
	line := aboveEllipsoid(r.Waypoints)
	prisms, err := flight.PrismsOf(r.Volumes)
	highestM := geometry.Metres(flight.New(line, prisms, 0).Highest().HeightMM)
	sureM := line[0].AltM + copterFenceHeightM - errorM
	// The metre is for rounding.
	ceilingM := math.Round(max(sureM-flightmodel.ToleranceM, highestM+1))
	if mayBreach := highestM > sureM && highestM < sureM+2*errorM; mayBreach {
		ceilingM = math.Floor(sureM)
	}
	r.Fence[0].CeilingM = &ceilingM
	return err
}
