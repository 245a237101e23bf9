package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/beevik/etree"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// A DJI KMZ holds waylines.wpml, which the vehicle flies, and template.kml, from which DJI's apps
// make it. The first is read. A template on its own is read too, if it lists waypoints.

var wpmlFinishes = map[string]string{
	"goHome": finishReturn, "autoLand": finishLand, "noAction": finishHover, "gotoFirstWaypoint": finishAtFirst,
}

// wpmlActionS is the most that an action at a waypoint takes, where that is not usualActionS.
var wpmlActionS = map[string]float64{"rotateYaw": 8, "orientedShoot": 10, "accurateShoot": 10, "panoShot": 120}

const usualActionS = 3

// wpmlReader reads the values of a document, and keeps the first error.
type wpmlReader struct {
	err error
}

func parseXML(text []byte) (*etree.Document, error) {
	doc := etree.NewDocument()
	// The text is UTF-8 by now, whatever its declaration says.
	doc.ReadSettings.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := doc.ReadFromBytes(text); err != nil {
		return nil, fmt.Errorf("the WPML is not well-formed: %w", err)
	}
	return doc, nil
}

// textAt is empty where there is no such element.
func textAt(parent *etree.Element, path ...string) string {
	for _, tag := range path {
		if parent != nil {
			parent = parent.SelectElement(tag)
		}
	}
	if parent == nil {
		return ""
	}
	return strings.TrimSpace(parent.Text())
}

// number is 0 where there is no such element.
func (r *wpmlReader) number(parent *etree.Element, path ...string) float64 {
	value, err := geofile.ParseNumber(cmp.Or(textAt(parent, path...), "0"))
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s: %w", path[len(path)-1], err)
	}
	return value
}

// wpmlBody is the element that holds missionConfig and the waylines.
func wpmlBody(doc *etree.Document) *etree.Element {
	if doc.Root() == nil {
		return &doc.Element
	}
	return cmp.Or(doc.Root().SelectElement("Document"), doc.Root())
}

func (d *document) parseWPML(file []byte) error {
	doc, err := parseXML(d.text)
	if err != nil {
		return err
	}
	var r wpmlReader
	body := wpmlBody(doc)
	config := body.SelectElement("missionConfig")
	finish, isKnown := wpmlFinishes[textAt(config, "finishAction")]
	if !isKnown {
		return fmt.Errorf("finishAction is %.40q, not goHome, autoLand, noAction or gotoFirstWaypoint", textAt(config, "finishAction"))
	}
	transitMPS := max(r.number(config, "globalTransitionalSpeed"), 0)

	var waypoints []djiWaypoint
	for _, folder := range body.SelectElements("Folder") {
		more, err := r.wayline(folder, len(waypoints))
		if err != nil {
			return err
		}
		// Waylines are flown one after another, and the way between two at the transitional speed.
		if last := len(waypoints) - 1; last >= 0 {
			waypoints[last].speedMPS = cmp.Or(transitMPS, waypoints[last].speedMPS)
		}
		waypoints = append(waypoints, more...)
	}
	d.mission = djiMission(waypoints, transitMPS, finish)
	d.mission.SafeHeightM, d.mission.ReturnAltM = r.number(config, "takeOffSecurityHeight"), max(r.number(config, "globalRTHHeight"), 0)
	d.mission.ClimbsOnTheWay = textAt(config, "flyToWaylineMode") == "pointToPoint"
	if max(d.mission.SafeHeightM, d.mission.ReturnAltM) > flight.HighestAltM {
		return errors.New("takeOffSecurityHeight or globalRTHHeight is too high to fly")
	}

	template, err := wpmlTemplate(file)
	if err != nil {
		return err
	}
	reference := textAt(config, "takeOffRefPoint")
	if template != nil {
		reference = cmp.Or(reference, textAt(wpmlBody(template), "missionConfig", "takeOffRefPoint"))
	}
	d.mission.Home, d.mission.HomeAltM = wpmlHome(reference)
	d.rewrite = func(items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error) {
		return rewriteWPML(file, doc, template, waypoints, items, vehicle)
	}
	return r.err
}

// wpmlTemplate is nil unless the file is a KMZ with a template beside its waylines.
func wpmlTemplate(file []byte) (*etree.Document, error) {
	text, err := geofile.TemplateBesideWaylines(file)
	if text == nil || err != nil {
		return nil, err
	}
	return parseXML(text)
}

// wpmlHome reads "latitude,longitude,height", whose height is W84. Apps leave it out, or write zeros.
func wpmlHome(reference string) (*flightmodel.Place, *float64) {
	var values [3]float64
	for i, field := range strings.SplitN(reference, ",", len(values)) {
		values[i], _ = geofile.ParseNumber(field)
	}
	home, err := placeAt(values[0], values[1])
	switch {
	case err != nil || values[0] == 0 || values[1] == 0:
		return nil, nil
	case values[2] == 0:
		return home, nil
	default:
		return home, new(flight.Round(values[2]-geoid.OffsetM(home.Lat, home.Lon), 2))
	}
}

func (r *wpmlReader) wayline(folder *etree.Element, before int) ([]djiWaypoint, error) {
	if kind := textAt(folder, "templateType"); kind != "" && kind != "waypoint" {
		return nil, fmt.Errorf("the %.40s template holds no waypoints, only the settings to make them: give the whole KMZ, as DJI's app saves it", kind)
	}
	placemarks := folder.SelectElements("Placemark")
	if before+len(placemarks) > flight.MaxWaypoints {
		return nil, geofile.TooMany(flight.MaxWaypoints, "waypoints")
	}
	// The folder's own settings are copied out, so that looking one up does not pass every placemark.
	settings := etree.NewElement("Folder")
	for _, child := range folder.ChildElements() {
		if child.Tag != "Placemark" && len(settings.Child) < 100 {
			settings.AddChild(child.Copy())
		}
	}
	waypoints := make([]djiWaypoint, len(placemarks))
	wasCurved := false
	for i, placemark := range placemarks {
		w, err := r.waypoint(settings, placemark)
		w.Label = fmt.Sprintf("waypoint %d", before+i+1)
		if err := cmp.Or(err, r.err); err != nil {
			return nil, fmt.Errorf("%s: %w", w.Label, err)
		}
		// A leg bends if either of its ends does, except the one that leads to the wayline.
		w.Curved, wasCurved = i > 0 && (w.Curved || wasCurved), w.Curved
		waypoints[i] = w
	}
	for i, placemark := range placemarks {
		for _, group := range placemark.SelectElements("actionGroup") {
			r.addActions(waypoints, i, group)
		}
	}
	return waypoints, nil
}

func (r *wpmlReader) waypoint(folder, placemark *etree.Element) (w djiWaypoint, err error) {
	s, err := parseKMLTuple("", spacedComma.ReplaceAllString(textAt(placemark, "Point", "coordinates"), ","))
	if err != nil {
		return w, err
	}
	w.Kind = flightmodel.Waypoint
	if w.Place, err = placeAt(s.Lat, s.Lon); err != nil {
		return w, err
	}
	usesGlobal := func(name string) bool { return textAt(placemark, "useGlobal"+name) == "1" }

	heightText := cmp.Or(textAt(placemark, "executeHeight"), textAt(placemark, "height"))
	if usesGlobal("Height") && textAt(placemark, "executeHeight") == "" {
		heightText = cmp.Or(textAt(folder, "globalHeight"), heightText)
	}
	heightM, err := geofile.ParseNumber(heightText)
	if err != nil {
		return w, fmt.Errorf("its height: %w", err)
	}
	switch mode := wpmlHeightMode(folder); mode {
	case "relativeToStartPoint":
		w.Height = &flightmodel.Height{M: heightM, Datum: flightmodel.AboveHome}
	case "WGS84":
		w.Height = &flightmodel.Height{M: heightM - geoid.OffsetM(s.Lat, s.Lon), Datum: flightmodel.AboveSea}
	case "EGM96":
		w.Height = &flightmodel.Height{M: heightM, Datum: flightmodel.AboveSea}
	case "realTimeFollowSurface", "aboveGroundLevel":
		w.Height = &flightmodel.Height{M: heightM, Datum: flightmodel.AboveGround}
	default:
		return w, fmt.Errorf("the height mode %.40q is not one of WPML's", mode)
	}

	if w.speedMPS = r.number(placemark, "waypointSpeed"); w.speedMPS <= 0 || usesGlobal("Speed") {
		w.speedMPS = max(cmp.Or(r.number(folder, "autoFlightSpeed"), w.speedMPS), 0)
	}
	turn, straight := textAt(placemark, "waypointTurnParam", "waypointTurnMode"), textAt(placemark, "useStraightLine")
	if turn == "" || usesGlobal("TurnParam") {
		turn, straight = cmp.Or(textAt(folder, "globalWaypointTurnMode"), turn), cmp.Or(textAt(folder, "globalUseStraightLine"), straight)
	}
	w.MayStop = turn == "" || strings.Contains(turn, "Stop")
	w.Curved = strings.Contains(turn, "WithContinuity") && straight != "1"
	if !w.MayStop {
		w.CornerM = max(r.number(placemark, "waypointTurnParam", "waypointTurnDampingDist"), 0)
	}
	return w, nil
}

func wpmlHeightMode(folder *etree.Element) string {
	return cmp.Or(textAt(folder, "executeHeightMode"), textAt(folder, "waylineCoordinateSysParam", "heightMode"))
}

// addActions counts the time of a group of actions at each waypoint that it is for. Actions on the
// way, such as photos at intervals, take none.
func (r *wpmlReader) addActions(waypoints []djiWaypoint, at int, group *etree.Element) {
	if textAt(group, "actionTrigger", "actionTriggerType") != "reachPoint" {
		return
	}
	var holdS, pauseS float64
	for _, action := range group.SelectElements("action") {
		if name := textAt(action, "actionActuatorFunc"); name == "hover" {
			holdS += max(r.number(action, "actionActuatorFuncParam", "hoverTime"), 0)
		} else {
			pauseS += cmp.Or(wpmlActionS[name], usualActionS)
		}
	}
	more := max(r.number(group, "actionGroupEndIndex")-r.number(group, "actionGroupStartIndex"), 0)
	for i := at; i < len(waypoints) && float64(i-at) <= more; i++ {
		w := &waypoints[i]
		w.HoldS, w.PauseS, w.MayStop = w.HoldS+holdS, w.PauseS+pauseS, true
	}
}
