package geometry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// Stored holds are keyed by these, so they cannot change without a migration.
const (
	// cellLevel gives S2 cells about 560 m across.
	cellLevel = 14
	// tileLevel gives S2 cells about 18 km across, by which large things are looked up.
	tileLevel = 9
	// SlotMS is the length of a time slot.
	SlotMS = 60_000
)

// coverSlackMM makes covers round outward.
const coverSlackMM = 100

// CellSlot is one cell during one time slot. Cell is an S2 id shifted right by one bit, which
// loses nothing and leaves the negative numbers free for callers' own keys.
type CellSlot struct {
	Cell int64
	Slot int64
}

// SlotOf numbers the slot that holds an instant.
func SlotOf(timeMS int64) int64 {
	return timeMS / SlotMS
}

// Padding is how much space and time to cover around a shape.
type Padding struct {
	HorizontalMM int64
	BeforeMS     int64
	AfterMS      int64
}

func (p Padding) longerBy(extraMS int64) Padding {
	return Padding{p.HorizontalMM, p.BeforeMS + extraMS, p.AfterMS + extraMS}
}

// Cover collects the cell-slots that shapes touch, and gives up once there are too many.
type Cover struct {
	limit   int
	members map[CellSlot]struct{}
	// ofPrisms counts each prism's cell-slots even where prisms overlap, which bounds the work of covering them.
	ofPrisms int
}

// NewCover starts a cover of at most limit cell-slots.
func NewCover(limit int) *Cover {
	return &Cover{limit: limit, members: map[CellSlot]struct{}{}}
}

// Overflowed reports whether the limit was passed, which leaves the cover incomplete.
func (c *Cover) Overflowed() bool {
	return max(len(c.members), c.ofPrisms) > c.limit
}

// Add covers one cell-slot.
func (c *Cover) Add(member CellSlot) {
	c.members[member] = struct{}{}
}

// AddPath covers what a path sweeps. Two paths that are padded by the horizontal minimum and by
// their shares of the time minimum share a cell-slot if they overlap.
func (c *Cover) AddPath(path Path, pad Padding) {
	pad = pad.longerBy(path.MaxExtraUncertaintyMS())
	// With a wide time padding one leg lies in many slots, so its cells are worked out once.
	type strip struct {
		from, to Ground
		reachMM  int64
	}
	swept := map[strip][]s2.CellID{}
	for slot := SlotOf(path.StartMS() - pad.BeforeMS); slot <= SlotOf(path.EndMS()+pad.AfterMS) && !c.Overflowed(); slot++ {
		part := path.Between(slot*SlotMS-pad.AfterMS, (slot+1)*SlotMS+pad.BeforeMS)
		for i := range len(part) - 1 {
			piece := strip{part[i].Ground, part[i+1].Ground, pad.HorizontalMM + part[i+1].HorizontalAllowanceMM + coverSlackMM}
			if swept[piece] == nil {
				from, to := piece.from.direction(), piece.to.direction()
				reach := s1.ChordAngleFromAngle(s1.Angle(float64(piece.reachMM) / polarRadiusMM))
				swept[piece] = flood(from, cellLevel, c.limit, func(cell s2.Cell) bool { return cell.DistanceToEdge(from, to) <= reach })
			}
			for _, cell := range swept[piece] {
				c.Add(CellSlot{Cell: cellKey(cell), Slot: slot})
			}
		}
	}
}

// AddPrism covers a prism.
func (c *Cover) AddPrism(prism Prism, pad Padding) {
	pad = pad.longerBy(prism.ExtraUncertaintyMS)
	first, last := SlotOf(prism.StartMS-pad.BeforeMS), SlotOf(prism.EndMS+pad.AfterMS)
	slots := int(last - first + 1)
	// Each cell is tested against each vertex, so many vertices count towards the limit as many slots do.
	const verticesPerSlot = 100
	weight := max(slots, len(slices.Concat(prism.Area.Rings...))/verticesPerSlot)
	cells := prism.Area.cells(cellLevel, pad.HorizontalMM, (c.limit-c.ofPrisms)/weight)
	c.ofPrisms += len(cells) * weight
	for _, cell := range cells {
		for slot := first; slot <= last && len(c.members) <= c.limit; slot++ {
			c.Add(CellSlot{Cell: cellKey(cell), Slot: slot})
		}
	}
}

// Sorted lists the cover by slot and then by cell.
func (c *Cover) Sorted() []CellSlot {
	return slices.SortedFunc(maps.Keys(c.members), func(a, b CellSlot) int {
		return cmp.Or(cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Cell, b.Cell))
	})
}

// InTile gives the same slot of the tile that holds the cell. A caller's own negative key is its own tile.
func (c CellSlot) InTile() CellSlot {
	if c.Cell > 0 {
		c.Cell = cellKey(s2.CellID(uint64(c.Cell) << 1).Parent(tileLevel))
	}
	return c
}

// Tiles lists the tiles that hold the given cells.
func Tiles(members []CellSlot) []int64 {
	tiles := make([]int64, len(members))
	for i, member := range members {
		tiles[i] = member.InTile().Cell
	}
	slices.Sort(tiles)
	return slices.Compact(tiles)
}

// CellCircles gives a circle around each of the given cells, but none for a caller's own key.
func CellCircles(members []CellSlot) []Area {
	var circles []Area
	seen := map[int64]bool{}
	for _, member := range members {
		if member.Cell > 0 && !seen[member.Cell] {
			seen[member.Cell] = true
			bound := s2.CellFromCellID(s2.CellID(uint64(member.Cell) << 1)).CapBound()
			circles = append(circles, Area{Centre: Ground{}.Moved(bound.Center().Vector), RadiusMM: int64(bound.Radius().Radians() * equatorRadiusMM)})
		}
	}
	return circles
}

// Tiles lists the tiles that the area may touch.
func (a Area) Tiles() []int64 {
	const moreThanTheLargestArea = 1 << 16
	bound := Area{Centre: a.Centre, RadiusMM: a.RadiusMM}
	var tiles []int64
	for _, cell := range bound.cells(tileLevel, 0, moreThanTheLargestArea) {
		tiles = append(tiles, cellKey(cell))
	}
	return tiles
}

// cells lists the cells that come within padMM of the area. It stops at one more than limit.
func (a Area) cells(level int, padMM int64, limit int) []s2.CellID {
	region := a.region()
	inside := region.centre
	if region.rings != nil {
		inside = region.rings[0][0]
	}
	return flood(inside, level, limit, func(cell s2.Cell) bool {
		bound := cell.CapBound()
		reach := int64(bound.Radius().Radians()*equatorRadiusMM) + padMM + coverSlackMM
		return region.distanceMM(bound.Center(), bound.Center(), reach) <= reach
	})
}

// flood spreads from the cell of a point through the cells that a connected shape touches. It
// stops once it has more than limit.
func flood(start s2.Point, level, limit int, touched func(s2.Cell) bool) []s2.CellID {
	first := s2.CellFromPoint(start).ID().Parent(level)
	cells, seen := []s2.CellID{first}, map[s2.CellID]bool{first: true}
	for next := 0; next < len(cells) && len(cells) <= limit; next++ {
		for _, neighbour := range cells[next].EdgeNeighbors() {
			if !seen[neighbour] && touched(s2.CellFromCellID(neighbour)) {
				cells = append(cells, neighbour)
			}
			seen[neighbour] = true
		}
	}
	return cells
}

func cellKey(cell s2.CellID) int64 {
	return int64(cell >> 1)
}
