package terrain

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"slices"
)

// maxPatchSide is enough rows or columns for a block at the finest step, with its edges.
const maxPatchSide = 128

// Patch is the part of one tile that covers one block, in the form in which it is sent, stored and
// hashed: a patchHeader, then each height as a zigzag varint of its difference from the one before.
// Receipts hold hashes of patches, so this form must never change.
type Patch []byte

// patchHeader is written little-endian.
type patchHeader struct {
	Block                  Block
	Rows, Columns          uint16
	NorthDeg, WestDeg      float64
	LatStepDeg, LonStepDeg float64
}

var errDamagedPatch = errors.New("the terrain patch is damaged")

func newPatch(block Block, g Grid) Patch {
	header := patchHeader{block, uint16(g.Rows), uint16(g.Columns), g.NorthDeg, g.WestDeg, g.LatStepDeg, g.LonStepDeg}
	patch, _ := binary.Append(nil, binary.LittleEndian, header) // it fails only on a type of no fixed size
	patch = slices.Grow(patch, len(g.HeightsM))
	var previous int16
	for _, heightM := range g.HeightsM {
		patch, previous = binary.AppendVarint(patch, int64(heightM)-int64(previous)), heightM
	}
	return patch
}

// Decode checks the patch, and gives its block and its heights.
func (p Patch) Decode() (Block, *Grid, error) {
	var h patchHeader
	read, err := binary.Decode(p, binary.LittleEndian, &h)
	if err != nil || !h.Block.Valid() || max(h.Rows, h.Columns) > maxPatchSide {
		return 0, nil, errDamagedPatch
	}
	g := &Grid{NorthDeg: h.NorthDeg, WestDeg: h.WestDeg, LatStepDeg: h.LatStepDeg, LonStepDeg: h.LonStepDeg, Rows: int(h.Rows), Columns: int(h.Columns)}
	if g.CheckLayout() != nil || math.Abs(g.NorthDeg-h.Block.Box().North)+math.Abs(g.WestDeg-h.Block.Box().West) > 4.0/blocksPerDeg {
		return 0, nil, errDamagedPatch
	}
	g.HeightsM = make([]int16, g.Rows*g.Columns)
	rest, heightM := p[read:], int64(0)
	for i := range g.HeightsM {
		difference, size := binary.Varint(rest)
		if heightM += difference; size <= 0 || (heightM != Void && (heightM < LowestM || heightM > HighestM)) {
			return 0, nil, errDamagedPatch
		}
		g.HeightsM[i], rest = int16(heightM), rest[size:]
	}
	if len(rest) > 0 {
		return 0, nil, errDamagedPatch
	}
	return h.Block, g, nil
}

// SHA256 is the patch's hash, in hexadecimal.
func (p Patch) SHA256() string {
	sum := sha256.Sum256(p)
	return hex.EncodeToString(sum[:])
}

// TileID names a tile by the hashes of its patches, so the same heights always have the same id.
func TileID(patchHashes []string) string {
	all := sha256.New()
	for _, hash := range slices.Sorted(slices.Values(patchHashes)) {
		all.Write([]byte(hash))
	}
	return "tile-" + hex.EncodeToString(all.Sum(nil))[:20]
}

// TileIDOf is TileID for the patches themselves.
func TileIDOf(patches []Patch) string {
	hashes := make([]string, len(patches))
	for i, patch := range patches {
		hashes[i] = patch.SHA256()
	}
	return TileID(hashes)
}
