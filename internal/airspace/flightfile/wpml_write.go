package flightfile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// rewriteWPML edits the placemarks of a parsed document, and packs it as the file was packed.
func rewriteWPML(file []byte, doc, template *etree.Document, listed []djiWaypoint, items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error) {
	if !slices.ContainsFunc(items, func(item flightmodel.Revised) bool { return item.Changed || item.Original == flightmodel.Added }) {
		return file, nil
	}
	waypoints, err := reviseDJI(items, len(listed), vehicle)
	if err != nil {
		return nil, err
	}
	body := wpmlBody(doc)
	if slices.ContainsFunc(items, func(item flightmodel.Revised) bool { return item.Kind == flightmodel.Land }) {
		setText(body, "autoLand", "missionConfig", "finishAction")
	}
	writer := wpmlWriter{listed: listed}
	for _, id := range body.FindElements("//actionGroupId") {
		number, _ := strconv.Atoi(textAt(id))
		writer.lastGroupID = max(writer.lastGroupID, number)
	}
	first := 0
	for _, folder := range body.SelectElements("Folder") {
		end := first + len(folder.SelectElements("Placemark"))
		own := slices.DeleteFunc(slices.Clone(waypoints), func(w djiRevision) bool { return w.listed < first || w.listed >= end })
		if err := writer.wayline(folder, first, own); err != nil {
			return nil, err
		}
		first = end
	}

	waylines, err := xmlBytes(doc)
	if err != nil || !geofile.IsZip(file) {
		return waylines, err
	}
	if template == nil {
		return repack(file, map[string][]byte{".wpml": waylines, ".kml": waylines})
	}
	mirror(wpmlBody(template), body)
	templateText, err := xmlBytes(template)
	if err != nil {
		return nil, err
	}
	return repack(file, map[string][]byte{".wpml": waylines, ".kml": templateText})
}

type wpmlWriter struct {
	listed      []djiWaypoint
	lastGroupID int
}

// wayline replaces a folder's placemarks, the first of which is the file's waypoint number first.
func (w *wpmlWriter) wayline(folder *etree.Element, first int, waypoints []djiRevision) error {
	originals, mode := folder.SelectElements("Placemark"), wpmlHeightMode(folder)
	for _, placemark := range originals {
		folder.RemoveChild(placemark)
	}
	indexes := map[string]string{}
	for i, revision := range waypoints {
		if revision.Original != flightmodel.Added {
			indexes[textAt(originals[revision.listed-first], "index")] = strconv.Itoa(i)
		}
	}
	for i, revision := range waypoints {
		placemark, listed := originals[revision.listed-first].Copy(), w.listed[revision.listed]
		folder.AddChild(placemark)
		setText(placemark, strconv.Itoa(i), "index")
		for _, group := range placemark.SelectElements("actionGroup") {
			for _, bound := range []string{"actionGroupStartIndex", "actionGroupEndIndex"} {
				setText(group, cmp.Or(indexes[textAt(group, bound)], textAt(group, bound)), bound)
			}
			if revision.Original == flightmodel.Added {
				placemark.RemoveChild(group)
			}
		}
		if revision.Original == flightmodel.Added {
			listed.HoldS = 0
			setTurn(placemark, i == 0 || i == len(waypoints)-1 || revision.HoldS > 0)
		}
		if revision.Original == flightmodel.Added || revision.Changed {
			if revision.Height.Datum != listed.Height.Datum {
				return errors.New("the booking has a waypoint whose height cannot be put in the wayline's height mode")
			}
			setPosition(placemark, revision.Item, mode)
		}
		if revision.speedMPS > 0 && revision.speedMPS != listed.speedMPS {
			setOwn(placemark, "Speed", "waypointSpeed", decimal(revision.speedMPS))
		}
		if holdS := flight.Round(revision.HoldS-listed.HoldS, 3); holdS > 0 {
			w.addHover(placemark, i, holdS)
		}
	}
	return nil
}

// setText writes an element, adding it and its parents if need be.
func setText(parent *etree.Element, text string, path ...string) {
	for _, tag := range path {
		child := parent.SelectElement(tag)
		if child == nil {
			child = parent.CreateElement("wpml:" + tag)
		}
		parent = child
	}
	parent.SetText(text)
}

// setOwn writes a placemark's value, and stops it from using the wayline's in its place.
func setOwn(placemark *etree.Element, global, tag, text string) {
	setText(placemark, text, tag)
	stopUsingGlobal(placemark, global)
}

func stopUsingGlobal(placemark *etree.Element, global string) {
	if flag := placemark.SelectElement("useGlobal" + global); flag != nil {
		flag.SetText("0")
	}
}

func setPosition(placemark *etree.Element, item flightmodel.Item, heightMode string) {
	setText(placemark, decimal(item.Place.Lon)+","+decimal(item.Place.Lat), "Point", "coordinates")
	heightM, ellipsoidM := item.Height.M, item.Height.M
	if item.Height.Datum == flightmodel.AboveSea {
		ellipsoidM = flight.Round(heightM+geoid.OffsetM(item.Place.Lat, item.Place.Lon), 2)
	}
	if heightMode == "WGS84" {
		heightM = ellipsoidM
	}
	for tag, value := range map[string]float64{"executeHeight": heightM, "height": heightM, "ellipsoidHeight": ellipsoidM} {
		if placemark.SelectElement(tag) != nil {
			setOwn(placemark, "Height", tag, decimal(value))
		}
	}
}

// setTurn makes the legs at an added waypoint straight.
func setTurn(placemark *etree.Element, stops bool) {
	mode, dampingM := "toPointAndPassWithContinuityCurvature", "0.2"
	if stops {
		mode, dampingM = "toPointAndStopWithDiscontinuityCurvature", "0"
	}
	setText(placemark, mode, "waypointTurnParam", "waypointTurnMode")
	setText(placemark, dampingM, "waypointTurnParam", "waypointTurnDampingDist")
	setOwn(placemark, "TurnParam", "useStraightLine", "1")
}

func (w *wpmlWriter) addHover(placemark *etree.Element, index int, holdS float64) {
	w.lastGroupID++
	group := placemark.CreateElement("wpml:actionGroup")
	setText(group, strconv.Itoa(w.lastGroupID), "actionGroupId")
	setText(group, strconv.Itoa(index), "actionGroupStartIndex")
	setText(group, strconv.Itoa(index), "actionGroupEndIndex")
	setText(group, "sequence", "actionGroupMode")
	setText(group, "reachPoint", "actionTrigger", "actionTriggerType")
	setText(group, "0", "action", "actionId")
	setText(group, "hover", "action", "actionActuatorFunc")
	setText(group, decimal(holdS), "action", "actionActuatorFuncParam", "hoverTime")
}

// mirror makes a template list the waylines' waypoints. DJI's apps make the waylines again from the
// template, so one that was left as it is would undo the revision.
func mirror(template, waylines *etree.Element) {
	setText(template, textAt(waylines, "missionConfig", "finishAction"), "missionConfig", "finishAction")
	for _, folder := range template.SelectElements("Folder") {
		template.RemoveChild(folder)
	}
	for i, wayline := range waylines.SelectElements("Folder") {
		folder, mode := wayline.Copy(), wpmlHeightMode(wayline)
		template.AddChild(folder)
		for _, tag := range []string{"executeHeightMode", "waylineId", "distance", "duration"} {
			if child := folder.SelectElement(tag); child != nil {
				folder.RemoveChild(child)
			}
		}
		setText(folder, strconv.Itoa(i), "templateId")
		setText(wayline, strconv.Itoa(i), "templateId")
		setText(folder, "waypoint", "templateType")
		setText(folder, "WGS84", "waylineCoordinateSysParam", "coordinateMode")
		setText(folder, cmp.Or(map[string]string{"WGS84": "EGM96"}[mode], mode), "waylineCoordinateSysParam", "heightMode")
		for _, placemark := range folder.SelectElements("Placemark") {
			asTemplatePlacemark(placemark, mode)
		}
	}
}

func asTemplatePlacemark(placemark *etree.Element, heightMode string) {
	executed := placemark.SelectElement("executeHeight")
	if executed == nil {
		return
	}
	// The waylines have been read, so these parse.
	heightM, _ := geofile.ParseNumber(executed.Text())
	at, _ := parseKMLTuple("", spacedComma.ReplaceAllString(textAt(placemark, "Point", "coordinates"), ","))
	placemark.RemoveChild(executed)
	setText(placemark, decimal(heightM), "ellipsoidHeight")
	if heightMode == "WGS84" {
		heightM = flight.Round(heightM-geoid.OffsetM(at.Lat, at.Lon), 2)
	}
	setText(placemark, decimal(heightM), "height")
	for _, global := range []string{"Height", "Speed", "HeadingParam", "TurnParam"} {
		setText(placemark, "0", "useGlobal"+global)
	}
}

func xmlBytes(doc *etree.Document) ([]byte, error) {
	doc.Indent(2)
	return doc.WriteToBytes()
}

// repack copies a KMZ, replacing the entries that have some extensions.
func repack(file []byte, byExtension map[string][]byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, entry := range archive.File {
		content, isReplaced := byExtension[strings.ToLower(path.Ext(entry.Name))]
		if !isReplaced {
			err = cmp.Or(err, writer.Copy(entry))
		} else if replacement, createErr := writer.Create(entry.Name); createErr != nil {
			return nil, createErr
		} else {
			_, writeErr := replacement.Write(content)
			err = cmp.Or(err, writeErr)
		}
	}
	err = cmp.Or(err, writer.Close())
	return out.Bytes(), err
}
