// Package zonefile reads geozone files as authorities publish them.
package zonefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// maxFileLayers bounds the layers of all the zones in a file.
const maxFileLayers = 50_000

// File is what a geozone file holds.
type File struct {
	Format geofile.Format
	Zones  []zone.Zone
	// Notes say what was assumed or left out, and where a zone is larger or lasts longer than its file says.
	Notes []string
}

// ErrNoZones says that a file is not one of geozones. It may be a mission.
var ErrNoZones = errors.New("the file holds no geozones: it is not ED-269, ED-318, or GeoJSON or KML of polygons and circles")

// Read recognises a geozone file by its content. One faulty zone refuses the whole file,
// since a partial import would leave a zone open that the operator believes closed.
func Read(file []byte) (File, error) {
	text, err := geofile.Text(file)
	if err != nil {
		return File{}, err
	}
	format, err := geofile.Recognise(text)
	if errors.Is(err, geofile.ErrUnknownFormat) {
		return File{}, ErrNoZones
	}
	if err != nil {
		return File{}, err
	}

	reader := zoneReader{File: File{Format: format}}
	switch format {
	case geofile.FormatED269:
		err = reader.readED269(text)
	case geofile.FormatGeoJSON:
		err = reader.readGeoJSON(text)
	case geofile.FormatKML:
		err = reader.readKML(text)
	}
	if err != nil {
		return File{}, err
	}
	if len(reader.Zones) == 0 {
		return File{}, ErrNoZones
	}
	reader.writeNotes()
	return reader.File, nil
}

// caution is something that the operator should know about some zones, worded to follow their names.
type caution string

const (
	openAbove    caution = "the upper limit is a pressure level or counts from a take-off point, so the whole column above is blocked"
	openBelow    caution = "the lower limit is a pressure level or counts from a take-off point, so the whole column below is blocked"
	noCeiling    caution = "there is no upper limit, so the whole column above is blocked"
	noDatum      caution = "a limit names no reference (AMSL, W84 or AGL), so the whole column on that side is blocked"
	fromGround   caution = "a limit counts from the ground, so the whole column on that side is blocked wherever no terrain has been imported"
	drawnHeights caution = "the limits are the heights between which the shape is drawn"
	restOfWorld  caution = "it covers the rest of the world, and is kept for 100 km around the area that it leaves open"
	facilityMap  caution = "entry needs an admin's authorisation, which then holds only up to the cell's ceiling, and only where the ground is known"
	sunSchedule  caution = "the schedule follows the sun, so it is applied around the clock"
	conditions   caution = "entry is conditional, and conditions cannot be checked, so it is blocked until an admin authorises a project"
)

var allCautions = []caution{openAbove, openBelow, noCeiling, noDatum, fromGround, drawnHeights, restOfWorld, facilityMap, sunSchedule, conditions}

type zoneReader struct {
	File
	// cautions lists the zones, by position, that each caution applies to.
	cautions map[caution][]int
	// addedCorners counts those that followMapLines has put into the file's edges.
	addedCorners int
	// corners and layerCount count what has been read so far.
	corners, layerCount int
}

// add finishes the zone that is being read, or names it in the error that reading it gave.
func (r *zoneReader) add(z zone.Zone, err error) error {
	number := len(r.Zones) + 1
	z.Identifier = strings.TrimSpace(cmp.Or(z.Identifier, z.Name, fmt.Sprintf("zone-%d", number)))
	if err == nil {
		err = z.Validate()
	}
	if err != nil {
		return fmt.Errorf("zone %d (%.60s): %w", number, z.Identifier, err)
	}
	if r.layerCount += len(z.Layers); r.layerCount > maxFileLayers {
		return geofile.TooMany(maxFileLayers, "zone layers")
	}
	if z.Restriction == zone.Conditional {
		r.warn(conditions)
	}
	r.Zones = append(r.Zones, z)
	return nil
}

// warn records a caution about the zone that is being read.
func (r *zoneReader) warn(c caution) {
	if r.cautions == nil {
		r.cautions = map[caution][]int{}
	}
	r.cautions[c] = append(r.cautions[c], len(r.Zones))
}

// writeNotes gives one note for each caution, however many zones it applies to.
func (r *zoneReader) writeNotes() {
	for _, c := range allCautions {
		var names []string
		for _, position := range slices.Compact(r.cautions[c]) {
			if z := r.Zones[position]; z.Blocks() {
				names = append(names, z.Identifier)
			}
		}
		r.note(names, string(c))
	}
}

// note says something about some named things, if there are any.
func (r *zoneReader) note(names []string, text string) {
	const maxNamed = 3
	if len(names) == 0 {
		return
	}
	subject := strings.Join(names[:min(len(names), maxNamed)], ", ")
	if len(names) > maxNamed {
		subject += fmt.Sprintf(" and %d more", len(names)-maxNamed)
	}
	r.Notes = append(r.Notes, subject+": "+text)
}

// restrictionNames covers both standards. U-space airspace needs a flight authorisation.
var restrictionNames = map[string]zone.Restriction{
	"PROHIBITED": zone.Prohibited, "CONDITIONAL": zone.Conditional, "NO_RESTRICTION": zone.Unrestricted,
	"REQ_AUTHORISATION": zone.NeedsAuthorisation, "REQ_AUTHORIZATION": zone.NeedsAuthorisation, "USPACE": zone.NeedsAuthorisation,
}

func parseRestriction(text geofile.Scalar) (zone.Restriction, error) {
	restriction, known := restrictionNames[text.Upper()]
	if !known {
		return "", zone.UnknownRestriction(string(text))
	}
	return restriction, nil
}

// zoneDescription holds the members that ED-269 and ED-318 share.
type zoneDescription struct {
	Identifier    geofile.Scalar
	Name, Message geofile.Label
	Reason        geofile.List[geofile.Scalar]
}

func (d zoneDescription) asZone() zone.Zone {
	z := zone.Zone{Identifier: string(d.Identifier), Name: strings.TrimSpace(string(d.Name)), Message: string(d.Message)}
	for _, reason := range d.Reason {
		z.Reasons = append(z.Reasons, string(reason))
	}
	return z
}
