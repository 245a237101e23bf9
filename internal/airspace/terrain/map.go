// Package terrain answers how high the ground is. An elevation tile is cut into patches, one for each
// block of an arc-minute square, and a Map holds the few patches that a flight passes over.
//
// Ground that no patch covers, or that lies next to a void, is unknown. It is never taken to be zero.
package terrain

import (
	"math"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// Map is the ground in some blocks. A nil Map knows no ground.
type Map struct {
	// grids are each block's decoded patches. The first that knows a place answers for it.
	grids map[Block][]*Grid
	// load is set in a map that fetches each block when it is first needed.
	load func(Block) ([]Patch, error)
	err  error
}

// NewMap makes a map of some patches. Of several for one block, the earlier is preferred.
func NewMap(patches []Patch) (*Map, error) {
	if len(patches) == 0 {
		return nil, nil
	}
	m := &Map{grids: map[Block][]*Grid{}}
	return m, m.add(patches)
}

// NewLazyMap makes a map that loads blocks as they are needed, for one goroutine. Once load has
// failed, the ground reads as unknown: check Err after use.
func NewLazyMap(load func(Block) ([]Patch, error)) *Map {
	return &Map{grids: map[Block][]*Grid{}, load: load}
}

// Err is the error that stopped a lazy map from loading.
func (m *Map) Err() error {
	if m == nil {
		return nil
	}
	return m.err
}

func (m *Map) add(patches []Patch) error {
	for _, patch := range patches {
		block, grid, err := patch.Decode()
		if err != nil {
			return err
		}
		m.grids[block] = append(m.grids[block], grid)
	}
	return nil
}

func (m *Map) gridsOf(block Block) []*Grid {
	if _, loaded := m.grids[block]; !loaded && m.load != nil && m.err == nil {
		m.grids[block] = nil
		var patches []Patch
		if patches, m.err = m.load(block); m.err == nil {
			m.err = m.add(patches)
		}
	}
	return m.grids[block]
}

// HeightM is the ground's height above sea level at a place.
func (m *Map) HeightM(latDeg, lonDeg float64) (amslM float64, known bool) {
	if m == nil || !(math.Abs(latDeg) <= 90 && math.Abs(lonDeg) <= 360) {
		return 0, false
	}
	for block, place := range (Box{South: latDeg, West: lonDeg, North: latDeg, East: lonDeg}).Blocks {
		for _, grid := range m.gridsOf(block) {
			if heightM, _, known := grid.extremes(place); known {
				return heightM, true
			}
		}
	}
	return 0, false
}

// Range is the lowest and highest of the known ground in some area, as W84 heights.
type Range struct {
	LowMM, HighMM int64
	// Complete means that all of the area is known.
	Complete bool
}

// Unknown is the range of an area in which no ground is known.
var Unknown = Range{LowMM: geometry.UnboundedMM, HighMM: -geometry.UnboundedMM}

// Any reports whether any of the area is known.
func (r Range) Any() bool {
	return r.LowMM <= r.HighMM
}

// Union is the range of two areas together.
func (r Range) Union(other Range) Range {
	return Range{LowMM: min(r.LowMM, other.LowMM), HighMM: max(r.HighMM, other.HighMM), Complete: r.Complete && other.Complete}
}

// In gives the ground in a box.
func (m *Map) In(box Box) Range {
	if m == nil {
		return Unknown
	}
	ground := Unknown
	ground.Complete = true
	for block, part := range box.Blocks {
		ground = ground.Union(m.inBlock(block, part))
	}
	return ground
}

func (m *Map) inBlock(block Block, part Box) Range {
	ground := Unknown
	for _, grid := range m.gridsOf(block) {
		lowM, highM, complete := grid.extremes(part)
		if lowM > highM {
			continue
		}
		seaLevelM := geoid.OffsetM(part.centre())
		ground = ground.Union(Range{LowMM: geometry.Millimetres(lowM + seaLevelM), HighMM: geometry.Millimetres(highM + seaLevelM)})
		if ground.Complete = complete; complete {
			break
		}
	}
	return ground
}
