package terrain

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// Excerpt is the terrain in some blocks: all that a proof reads of the ground.
type Excerpt struct {
	// TileIDs are the tiles that the patches come from, the preferred one first.
	TileIDs []string `json:"tile_ids"`
	// Patches are in the order of their tiles, and within a tile in that of their blocks.
	Patches []Patch `json:"patches"`
}

// Citation stands for an excerpt in a receipt.
type Citation struct {
	TileIDs []string `json:"tile_ids"`
	// SHA256 covers each patch in turn, after its length as four big-endian bytes.
	SHA256 string `json:"sha256"`
}

// Cite gives nil for an excerpt with nothing in it.
func (e Excerpt) Cite() *Citation {
	if len(e.Patches) == 0 {
		return nil
	}
	all := sha256.New()
	for _, patch := range e.Patches {
		all.Write(binary.BigEndian.AppendUint32(nil, uint32(len(patch))))
		all.Write(patch)
	}
	return &Citation{TileIDs: e.TileIDs, SHA256: hex.EncodeToString(all.Sum(nil))}
}

// BlocksUnder lists, in order, the blocks that some cells touch or come near.
func BlocksUnder(cells []geometry.CellSlot) []Block {
	// A box around a leg reaches a little further than the cells that the leg holds.
	const beyondMM = 150_000
	var blocks []Block
	for _, circle := range geometry.CellCircles(cells) {
		for block := range BoxAround(circle.Centre, circle.Centre, circle.RadiusMM+beyondMM).Blocks {
			blocks = append(blocks, block)
		}
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}
