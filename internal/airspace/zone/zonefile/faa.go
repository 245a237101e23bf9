package zonefile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// FormatFacilityMap is the FAA's UAS facility maps, as GeoJSON or KML.
const FormatFacilityMap geofile.Format = "FAA UAS facility map"

// facilityMapCell is a cell of controlled airspace, with the height up to which the FAA may authorise flights.
type facilityMapCell struct {
	// Ceiling is in feet above the ground.
	Ceiling     geofile.Scalar `json:"CEILING"`
	Effective   geofile.Scalar `json:"MAP_EFF"`
	AirportID   geofile.Scalar `json:"APT1_FAAID"`
	AirportICAO geofile.Scalar `json:"APT1_ICAO"`
	AirportName geofile.Scalar `json:"APT1_NAME"`
}

// isCell goes by the columns that only the FAA has, since any file may have a "ceiling".
func (c facilityMapCell) isCell() bool {
	return c.Effective != "" || c.AirportID != "" || c.AirportICAO != ""
}

// facilityMapZone closes a cell at every height until a project is authorised, and above its ceiling even then.
func (r *zoneReader) facilityMapZone(z zone.Zone, cell facilityMapCell, parts []geofile.Object) (zone.Zone, error) {
	ceilingFt, err := geofile.ParseNumber(string(cell.Ceiling))
	if err != nil {
		return z, fmt.Errorf("CEILING: %w", err)
	}
	for i, part := range parts {
		layers, err := r.layers(part, geofile.HeightLimits{Upper: "UNL"})
		if err != nil {
			return z, fmt.Errorf("geometry %d: %w", i+1, err)
		}
		z.Layers = append(z.Layers, layers...)
	}
	for i := range z.Layers {
		z.Layers[i].CeilingAGLM = new(ceilingFt * geofile.MetresPerFoot)
	}
	// A cell is known by its south-west corner, since row numbers need not last from one edition to the next.
	if len(z.Layers) > 0 {
		southDeg, westDeg, _, _ := bounds(z.Layers[0])
		z.Identifier = fmt.Sprintf("UASFM %.4f,%.4f", southDeg, westDeg)
	}
	airport := strings.TrimSpace(string(cmp.Or(cell.AirportName, cell.AirportICAO, cell.AirportID, "Facility map")))
	z.Name, z.Restriction = fmt.Sprintf("%s, %g ft", airport, ceilingFt), zone.NeedsAuthorisation
	r.Format = FormatFacilityMap
	r.warn(facilityMap)
	return z, nil
}
