package tilefile

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"fmt"
	"io"
	"math"

	"golang.org/x/image/tiff/lzw"
)

// rewriteAdvice is how to turn nearly any elevation file into one that is read.
const rewriteAdvice = "rewrite it with `gdalwarp -t_srs EPSG:4326 -ot Float32 -dstnodata -32768 -co COMPRESS=DEFLATE IN OUT.tif`"

// The values of tagCompression that are read.
const (
	uncompressed         = 1
	compressedLZW        = 5
	compressedDeflate    = 8
	compressedOldDeflate = 32946
)

var otherCompressions = map[int]string{7: "JPEG", 32773: "PackBits", 34887: "LERC", 34925: "LZMA", 50000: "ZSTD", 50001: "WebP"}

// The values of tagPredictor, which says how samples were rearranged to compress better.
const (
	noPredictor = 1
	// With differencePredictor, each sample is stored as its difference from the one to its left.
	differencePredictor = 2
	// With floatPredictor, a row holds the first bytes of its samples, then the second, and so on,
	// and each byte is stored as its difference from the one before.
	floatPredictor = 3
)

// sampleType is a value of tagSampleFormat and a size in bits.
type sampleType struct{ format, bits int }

var float32Samples = sampleType{3, 32}

// sampleValues give the number that a sample's bits stand for.
var sampleValues = map[sampleType]func(bits uint64) float64{
	{1, 16}:        func(bits uint64) float64 { return float64(uint16(bits)) },
	{2, 16}:        func(bits uint64) float64 { return float64(int16(bits)) },
	{2, 32}:        func(bits uint64) float64 { return float64(int32(bits)) },
	float32Samples: func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) },
	{3, 64}:        math.Float64frombits,
}

// layout says how an image's samples are stored: in chunks, which are either tiles or strips of whole rows.
type layout struct {
	image
	width, height           int
	chunkWidth, chunkHeight int
	offsets, byteCounts     []uint64
	sampleType              sampleType
	compression, predictor  int
}

func layoutOf(i image) (layout, error) {
	l := layout{
		image: i, width: i.number(tagWidth, 0), height: i.number(tagHeight, 0),
		chunkWidth: i.number(tagTileWidth, 0), chunkHeight: i.number(tagTileHeight, 0),
		offsets: i.uints(tagTileOffsets), byteCounts: i.uints(tagTileByteCounts),
		sampleType:  sampleType{i.number(tagSampleFormat, 1), i.number(tagBitsPerSample, 1)},
		compression: i.number(tagCompression, uncompressed), predictor: i.number(tagPredictor, noPredictor),
	}
	if l.offsets == nil {
		l.chunkWidth, l.chunkHeight = l.width, min(i.number(tagRowsPerStrip, l.height), l.height)
		l.offsets, l.byteCounts = i.uints(tagStripOffsets), i.uints(tagStripByteCounts)
	}
	if l.compression == uncompressed {
		l.predictor = noPredictor // libtiff applies a predictor only with compression
	}
	const maxTileWidth = 1 << 14
	switch bands := i.number(tagSamplesPerPixel, 1); {
	case bands != 1:
		return l, fmt.Errorf("it has %d bands, so it is a picture: an elevation file has one", bands)
	case sampleValues[l.sampleType] == nil:
		return l, fmt.Errorf("its %d-bit samples are not heights, which are 16-bit integers, signed 32-bit integers or floating-point numbers", l.sampleType.bits)
	case l.compression != uncompressed && l.compression != compressedLZW && l.compression != compressedDeflate && l.compression != compressedOldDeflate:
		name := cmp.Or(otherCompressions[l.compression], fmt.Sprint("method ", l.compression))
		return l, fmt.Errorf("it is compressed with %s, not deflate or LZW: %s", name, rewriteAdvice)
	case l.width*l.height > maxSamples:
		return l, fmt.Errorf("it has more than %d million samples: cut it into smaller tiles", maxSamples/1_000_000)
	case min(l.width, l.height, l.chunkWidth, l.chunkHeight) == 0, l.chunkWidth > max(l.width, maxTileWidth),
		l.predictor < noPredictor, l.predictor > floatPredictor,
		len(l.offsets) != l.chunksAcross()*((l.height+l.chunkHeight-1)/l.chunkHeight), len(l.byteCounts) != len(l.offsets):
		return l, errDamagedTIFF
	}
	return l, nil
}

func (l layout) chunksAcross() int {
	return (l.width + l.chunkWidth - 1) / l.chunkWidth
}

// eachSample visits every stored sample with its place in the image, counted row by row.
// A sparse file leaves out the chunks that hold no data, and those are not visited.
func (l layout) eachSample(visit func(index int, value float64)) error {
	valueOf := sampleValues[l.sampleType]
	stored, row := make([]byte, l.chunkWidth*l.sampleType.bits/8), make([]uint64, l.chunkWidth)
	for n, offset := range l.offsets {
		if l.byteCounts[n] == 0 {
			continue
		}
		chunk, err := l.decompress(l.at(offset, l.byteCounts[n]))
		if err != nil {
			return fmt.Errorf("%w: %w", errDamagedTIFF, err)
		}
		top, left := n/l.chunksAcross()*l.chunkHeight, n%l.chunksAcross()*l.chunkWidth
		for y := top; y < min(top+l.chunkHeight, l.height); y++ {
			if _, err := io.ReadFull(chunk, stored); err != nil {
				return fmt.Errorf("%w: %w", errDamagedTIFF, err)
			}
			l.decodeRow(stored, row)
			for x, bits := range row[:min(l.chunkWidth, l.width-left)] {
				visit(y*l.width+left+x, valueOf(bits))
			}
		}
		// Deflate's checksum is tested only at the end of its stream, after a tile's padding.
		const maxPaddingBytes = 8 << 20
		if _, err := io.Copy(io.Discard, io.LimitReader(chunk, maxPaddingBytes)); err != nil && l.compression != compressedLZW {
			return fmt.Errorf("%w: %w", errDamagedTIFF, err)
		}
	}
	return nil
}

func (l layout) decompress(chunk []byte) (io.Reader, error) {
	switch l.compression {
	case uncompressed:
		return bytes.NewReader(chunk), nil
	case compressedLZW:
		return lzw.NewReader(bytes.NewReader(chunk), lzw.MSB, 8), nil
	default:
		return zlib.NewReader(bytes.NewReader(chunk))
	}
}

// decodeRow undoes the predictor, and leaves each sample's bits in the low end of an entry of row.
func (l layout) decodeRow(stored []byte, row []uint64) {
	if l.predictor == floatPredictor {
		clear(row)
		var sum byte
		for ; len(stored) > 0; stored = stored[len(row):] {
			for x := range row {
				sum += stored[x]
				row[x] = row[x]<<8 | uint64(sum)
			}
		}
		return
	}
	size := l.sampleType.bits / 8
	for x := range row {
		row[x] = l.uint(stored[x*size : (x+1)*size])
		if l.predictor == differencePredictor && x > 0 {
			row[x] += row[x-1]
		}
	}
}
