package zonefile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// solid is what a placemark's polygons enclose together: one outline, or a floor, a roof and walls.
type solid struct {
	// footprints are the coordinates of a GeoJSON MultiPolygon.
	footprints  [][][]position
	lowM, highM float64
	// reference is what all the heights count from. It is blank if they mean nothing, or differ.
	reference string
	// extruded means that the shape is drawn down to the ground, and walled that it has upright faces.
	extruded, walled bool
	// hasFlatPart means that some corner is drawn at one height alone.
	hasFlatPart bool
}

var kmlReferences = map[string]string{"absolute": "AMSL", "relativeToGround": "AGL"}

func solidOf(polygons []kmlPolygon) (solid, error) {
	s := solid{lowM: math.Inf(1), highM: math.Inf(-1), reference: kmlReferences[strings.TrimSpace(polygons[0].AltitudeMode)]}
	var walls [][]position
	seen, firstHeightM, isTall := map[string]bool{}, map[position]float64{}, map[position]bool{}
	for _, polygon := range polygons {
		if kmlReferences[strings.TrimSpace(polygon.AltitudeMode)] != s.reference {
			s.reference = ""
		}
		extruded := polygon.isExtruded()
		s.extruded = s.extruded || extruded
		var rings [][]position
		for _, text := range polygon.rings() {
			ring, heightsM, err := parseRing(text)
			if err != nil {
				return s, err
			}
			for i, heightM := range heightsM {
				s.lowM, s.highM = min(s.lowM, heightM), max(s.highM, heightM)
				if _, known := firstHeightM[ring[i]]; !known {
					firstHeightM[ring[i]] = heightM
				}
				isTall[ring[i]] = isTall[ring[i]] || extruded || heightM != firstHeightM[ring[i]]
			}
			rings = append(rings, ring)
		}
		if key := fmt.Sprint(rings); isWall(rings[0]) {
			s.walled, walls = true, append(walls, rings[0])
		} else if !seen[key] {
			s.footprints, seen[key] = append(s.footprints, rings), true
		}
	}
	if len(s.footprints) == 0 {
		return s, errors.New("its outline has fewer than three corners")
	}
	if s.leavesOut(walls) {
		return s, errors.New("some of its walls have no floor or roof: draw that outline as a polygon")
	}
	s.hasFlatPart = slices.ContainsFunc(s.footprints, func(rings [][]position) bool {
		return slices.ContainsFunc(rings[0], func(corner position) bool { return !isTall[corner] })
	})
	return s, nil
}

// leavesOut reports whether enough walls stand apart from every footprint to enclose an area of their own.
func (s solid) leavesOut(walls [][]position) bool {
	isCovered := map[position]bool{}
	for _, rings := range s.footprints {
		for _, corner := range slices.Concat(rings...) {
			isCovered[corner] = true
		}
	}
	isApart := func(corner position) bool { return !isCovered[corner] }
	return len(slices.DeleteFunc(walls, func(wall []position) bool { return !slices.ContainsFunc(wall, isApart) })) >= 3
}

// isWall reports whether a ring stands on a line, so that it encloses no ground.
func isWall(ring []position) bool {
	places := map[position]bool{}
	for _, place := range ring {
		places[place] = true
	}
	return len(places) == 2
}

// limits gives the heights between which the shape is drawn, if it is drawn as a solid. A blank lower
// limit is the ground. A polygon that only floats says nothing of where its zone begins or ends.
func (s solid) limits() (lowerM, upperM string, isSolid bool) {
	switch {
	case s.reference == "" || s.highM <= 0 || s.hasFlatPart:
		return "", "", false
	case s.extruded || s.walled && s.lowM <= 0:
		return "", fmt.Sprint(s.highM), true
	default:
		return fmt.Sprint(s.lowM), fmt.Sprint(s.highM), s.walled && s.lowM < s.highM
	}
}
