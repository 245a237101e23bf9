package tilefile

// This file reads the structure of TIFF 6.0 and BigTIFF. Go's own TIFF package reads pictures only:
// neither signed nor floating-point samples, nor the tags that place them on the Earth.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
)

// The tags that are read.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagStripOffsets    = 273
	tagOrientation     = 274
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPredictor       = 317
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSampleFormat    = 339
	tagPixelScale      = 33550
	tagTiePoints       = 33922
	tagTransformation  = 34264
	tagGeoKeys         = 34735
	tagGeoText         = 34737
	tagGDALMetadata    = 42112
	tagGDALNoData      = 42113
)

// The types of a tag's values that are read, and their sizes in bytes.
const (
	typeText   = 2
	typeUint16 = 3
	typeUint32 = 4
	typeDouble = 12
	typeUint64 = 16
)

var typeBytes = map[uint16]uint64{typeText: 1, typeUint16: 2, typeUint32: 4, typeDouble: 8, typeUint64: 8}

// maxImages is more than a file's own image, its overviews and their masks.
const maxImages = 64

var errDamagedTIFF = errors.New("the TIFF is damaged or cut short")

func isTIFF(file []byte) bool {
	return slices.ContainsFunc([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, func(magic string) bool {
		return bytes.HasPrefix(file, []byte(magic))
	})
}

// tiff is a whole file.
type tiff struct {
	content []byte
	order   binary.ByteOrder
}

// image is the tags of one of a file's images.
type image struct {
	tiff
	tags map[uint16]tag
}

type tag struct {
	valueType uint16
	values    []byte
}

// readImages lists a file's images. The first has the full resolution.
func readImages(content []byte) ([]image, error) {
	file := tiff{content: content, order: binary.LittleEndian}
	if content[0] == 'M' {
		file.order = binary.BigEndian
	}
	// BigTIFF widens every offset and count.
	offsetBytes, countBytes := uint64(4), uint64(2)
	if file.order.Uint16(content[2:]) == '+' {
		offsetBytes, countBytes = 8, 8
	}
	entryBytes := 4 + 2*offsetBytes

	var images []image
	for next := file.uint(file.at(offsetBytes, offsetBytes)); next != 0 && len(images) < maxImages; {
		count := file.uint(file.at(next, countBytes))
		entries := file.at(next+countBytes, count*entryBytes+offsetBytes)
		if count == 0 || count > math.MaxUint16 || entries == nil {
			return nil, errDamagedTIFF
		}
		read := image{tiff: file, tags: map[uint16]tag{}}
		for entry := range slices.Chunk(entries[:count*entryBytes], int(entryBytes)) {
			id, valueType := file.order.Uint16(entry), file.order.Uint16(entry[2:])
			size, values := file.uint(entry[4:4+offsetBytes])*typeBytes[valueType], entry[4+offsetBytes:]
			// Values that do not fit in the entry lie where it points.
			if size > offsetBytes {
				values = file.at(file.uint(values), size)
			}
			if values == nil {
				return nil, errDamagedTIFF
			}
			if size > 0 {
				read.tags[id] = tag{valueType, values[:size]}
			}
		}
		images, next = append(images, read), file.uint(entries[count*entryBytes:])
	}
	if len(images) == 0 {
		return nil, errDamagedTIFF
	}
	return images, nil
}

// at gives some of the file, or nil if that lies past its end.
func (t tiff) at(offset, size uint64) []byte {
	if length := uint64(len(t.content)); offset > length || size > length-offset {
		return nil
	}
	return t.content[offset : offset+size]
}

// uint reads an integer of 2, 4 or 8 bytes. Anything else reads as 0.
func (t tiff) uint(field []byte) uint64 {
	switch len(field) {
	case 2:
		return uint64(t.order.Uint16(field))
	case 4:
		return uint64(t.order.Uint32(field))
	case 8:
		return t.order.Uint64(field)
	default:
		return 0
	}
}

func (i image) uints(id uint16) []uint64 {
	found, present := i.tags[id]
	if !present || found.valueType == typeText {
		return nil
	}
	var values []uint64
	for field := range slices.Chunk(found.values, int(typeBytes[found.valueType])) {
		values = append(values, i.uint(field))
	}
	return values
}

// number gives a tag's first value, or a default if the tag is absent.
func (i image) number(id uint16, absent int) int {
	if values := i.uints(id); len(values) > 0 {
		return int(min(values[0], math.MaxInt32))
	}
	return absent
}

func (i image) doubles(id uint16) []float64 {
	if i.tags[id].valueType != typeDouble {
		return nil
	}
	var values []float64
	for _, bits := range i.uints(id) {
		values = append(values, math.Float64frombits(bits))
	}
	return values
}

func (i image) text(id uint16) string {
	return strings.TrimRight(string(i.tags[id].values), "\x00")
}
