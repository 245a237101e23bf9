package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ZoneFile is what a geozone file holds.
type ZoneFile struct {
	Format Format
	Zones  []Zone
	// Notes say where a zone was made larger or longer than its file says, and why.
	Notes []string
}

// ErrNoZones says that a file is not one of geozones. It may be a mission.
var ErrNoZones = errors.New("the file holds no geozones: it is not ED-269, ED-318, or GeoJSON of polygons and circles")

// ReadZones recognises a geozone file by its content. One faulty zone refuses the whole file,
// since a partial import would leave a zone open that the operator believes closed.
func ReadZones(file []byte) (ZoneFile, error) {
	text, err := textOf(file)
	if err != nil {
		return ZoneFile{}, err
	}
	format, err := recognise(text)
	if errors.Is(err, errUnknownFormat) {
		return ZoneFile{}, ErrNoZones
	}
	if err != nil {
		return ZoneFile{}, err
	}

	reader := zoneReader{ZoneFile: ZoneFile{Format: format}}
	switch format {
	case FormatED269:
		err = reader.readED269(text)
	case FormatGeoJSON:
		err = reader.readGeoJSON(text)
	}
	if err != nil {
		return ZoneFile{}, err
	}
	if len(reader.Zones) == 0 {
		return ZoneFile{}, ErrNoZones
	}
	reader.writeNotes()
	return reader.ZoneFile, nil
}

// caution is a way in which zones were widened, worded to follow their names.
type caution string

const (
	openAbove   caution = "the upper limit counts from the ground or a pressure level, which cannot be placed, so the whole column above is blocked"
	openBelow   caution = "the lower limit counts from the ground or a pressure level, which cannot be placed, so the whole column below is blocked"
	noCeiling   caution = "there is no upper limit, so the whole column above is blocked"
	noDatum     caution = "a limit names no reference (AMSL or W84), so the whole column on that side is blocked"
	sunSchedule caution = "the schedule follows the sun, so it is applied around the clock"
	conditions  caution = "entry is conditional, and conditions cannot be checked, so it is blocked until an admin authorises a project"
)

type zoneReader struct {
	ZoneFile
	// cautions lists the zones, by position, that each caution applies to.
	cautions map[caution][]int
	// addedCorners counts those that followMapLines has put into the file's edges.
	addedCorners int
	layerCount   int
}

// add finishes the zone that is being read, or names it in the error that reading it gave.
func (r *zoneReader) add(zone Zone, err error) error {
	number := len(r.Zones) + 1
	zone.Identifier = strings.TrimSpace(cmp.Or(zone.Identifier, zone.Name, fmt.Sprintf("zone-%d", number)))
	if err == nil {
		err = zone.Validate()
	}
	if err != nil {
		return fmt.Errorf("zone %d (%.60s): %w", number, zone.Identifier, err)
	}
	if r.layerCount += len(zone.Layers); r.layerCount > maxFileLayers {
		return errTooMany(maxFileLayers, "zone layers")
	}
	if zone.Restriction == Conditional {
		r.warn(conditions)
	}
	r.Zones = append(r.Zones, zone)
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
	const maxNamed = 3
	for _, c := range []caution{openAbove, openBelow, noCeiling, noDatum, sunSchedule, conditions} {
		var names []string
		for _, position := range slices.Compact(r.cautions[c]) {
			if zone := r.Zones[position]; zone.Blocks() {
				names = append(names, zone.Identifier)
			}
		}
		if len(names) == 0 {
			continue
		}
		subject := strings.Join(names[:min(len(names), maxNamed)], ", ")
		if len(names) > maxNamed {
			subject += fmt.Sprintf(" and %d more", len(names)-maxNamed)
		}
		r.Notes = append(r.Notes, subject+": "+string(c))
	}
}

// restrictionNames covers both standards. U-space airspace needs a flight authorisation.
var restrictionNames = map[string]Restriction{
	"PROHIBITED": Prohibited, "CONDITIONAL": Conditional, "NO_RESTRICTION": Unrestricted,
	"REQ_AUTHORISATION": NeedsAuthorisation, "REQ_AUTHORIZATION": NeedsAuthorisation, "USPACE": NeedsAuthorisation,
}

func parseRestriction(text scalar) (Restriction, error) {
	restriction, known := restrictionNames[text.upper()]
	if !known {
		return "", errNotARestriction(string(text))
	}
	return restriction, nil
}

// zoneDescription holds the members that ED-269 and ED-318 share.
type zoneDescription struct {
	Identifier    scalar
	Name, Message label
	Reason        list[scalar]
}

func (d zoneDescription) asZone() Zone {
	zone := Zone{Identifier: string(d.Identifier), Name: strings.TrimSpace(string(d.Name)), Message: string(d.Message)}
	for _, reason := range d.Reason {
		zone.Reasons = append(zone.Reasons, string(reason))
	}
	return zone
}
