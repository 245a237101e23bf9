// Package tilefile reads elevation tiles: SRTM .hgt and GeoTIFF, plain or in a zip or gzip file.
package tilefile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

const (
	// maxFileBytes bounds a file, and each file that is unpacked from it.
	maxFileBytes = 512 << 20
	// maxSamples bounds a tile. A square degree at a third of an arc-second fits.
	maxSamples = 120_000_000
)

// Tile is the heights of one elevation file.
type Tile struct {
	// Name is the file's, without its folder and its extensions.
	Name string
	*terrain.Grid
}

// Read yields the tile in a file, or each tile of a zip in turn. It stops at the first error.
// The name matters, since it is all that places an .hgt file.
func Read(name string, file []byte) iter.Seq2[Tile, error] {
	return func(yield func(Tile, error) bool) {
		if !bytes.HasPrefix(file, []byte("PK\x03\x04")) {
			yield(readTile(name, file))
			return
		}
		entries, err := zippedTiles(file)
		if err != nil {
			yield(Tile{}, err)
		}
		for _, entry := range entries {
			tile, err := readEntry(entry)
			if err != nil {
				err = fmt.Errorf("%.100q: %w", entry.Name, err)
			}
			if !yield(tile, err) || err != nil {
				return
			}
		}
	}
}

var (
	tileExtension = regexp.MustCompile(`(?i)(\.(hgt|tiff?))(\.gz)?$`)
	// heightsName marks the heights in the zips of Copernicus, ASTER and ALOS, which also hold masks
	// and error estimates as GeoTIFFs.
	heightsName = regexp.MustCompile(`(?i)_d[es]m\.tif$`)
)

func zippedTiles(file []byte) ([]*zip.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, fmt.Errorf("the zip is damaged or cut short: %w", err)
	}
	entries := slices.DeleteFunc(archive.File, func(entry *zip.File) bool {
		isMacMetadata := strings.HasPrefix(path.Base(entry.Name), "._")
		return isMacMetadata || !tileExtension.MatchString(entry.Name)
	})
	if len(entries) == 0 {
		return nil, errors.New("the zip holds no .hgt or .tif file")
	}
	heights := slices.DeleteFunc(slices.Clone(entries), func(entry *zip.File) bool { return !heightsName.MatchString(entry.Name) })
	if len(heights) > 0 {
		return heights, nil
	}
	return entries, nil
}

func readEntry(entry *zip.File) (Tile, error) {
	if entry.UncompressedSize64 > maxFileBytes {
		return Tile{}, errTooLarge
	}
	packed, err := entry.Open()
	if err != nil {
		return Tile{}, fmt.Errorf("it cannot be unpacked: %w", err)
	}
	defer packed.Close()
	file, err := ReadAll(packed)
	if err != nil {
		return Tile{}, err
	}
	return readTile(entry.Name, file)
}

var errTooLarge = fmt.Errorf("it holds more than %d MiB: cut it into smaller tiles", maxFileBytes>>20)

// ReadAll takes a whole file into memory, unless it is too large to be a tile.
func ReadAll(from io.Reader) ([]byte, error) {
	file, err := io.ReadAll(io.LimitReader(from, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("it cannot be read, or is cut short: %w", err)
	}
	if len(file) > maxFileBytes {
		return nil, errTooLarge
	}
	return file, nil
}

func readTile(name string, file []byte) (tile Tile, err error) {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	// The third byte tells gzip from an .hgt file whose first height is 8,075 m.
	if bytes.HasPrefix(file, []byte("\x1f\x8b\x08")) {
		packed, err := gzip.NewReader(bytes.NewReader(file))
		if err != nil {
			return Tile{}, fmt.Errorf("it is damaged or cut short: %w", err)
		}
		if file, err = ReadAll(packed); err != nil {
			return Tile{}, err
		}
		if !hgtName.MatchString(name) {
			name = path.Base(cmp.Or(packed.Name, name))
		}
	}
	if !isTIFF(file) {
		return readHGT(name, file)
	}
	tile.Name = tileExtension.ReplaceAllString(name, "")
	tile.Grid, err = readGeoTIFF(file)
	return tile, err
}

// heightFilter turns a file's numbers into a grid's heights. What cannot be ground is a void, which
// covers the many markers that files use for one without saying so.
type heightFilter struct {
	tooHigh int
}

func (f *heightFilter) sample(heightM float64) int16 {
	if heightM >= terrain.LowestM && heightM <= terrain.HighestM {
		return int16(math.Round(heightM))
	}
	// Markers lie at the top of their type's range.
	if heightM > terrain.HighestM && heightM != math.MaxInt16 && heightM != math.MaxUint16 && heightM < math.MaxInt32 {
		f.tooHigh++
	}
	return terrain.Void
}

// check refuses a file in which more than a stray few of the samples are higher than any mountain.
func (f *heightFilter) check(samples int) error {
	if f.tooHigh > samples/100 {
		return fmt.Errorf("%d of its samples are above %d m, so they are not heights in metres", f.tooHigh, terrain.HighestM)
	}
	return nil
}
