package tilefile

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

func readAll(name string, file []byte) (tiles []Tile, err error) {
	for tile, err := range Read(name, file) {
		if err != nil {
			return nil, err
		}
		tiles = append(tiles, tile)
	}
	return tiles, nil
}

func fixture(t testing.TB, path string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", path))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func readable(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/read/*.tif")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	return paths
}

// hgtOf is a tile 400 m high, but for its first, second and last samples.
func hgtOf(side int) []byte {
	order := binary.BigEndian
	file := order.AppendUint16(order.AppendUint16(nil, 0x8000), 0xfffb)
	return order.AppendUint16(append(file, bytes.Repeat(order.AppendUint16(nil, 400), side*side-3)...), 1234)
}

func gzipOf(t testing.TB, name string, file []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	writer.Name = name
	_, err := writer.Write(file)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func zipOf(t testing.TB, files map[string][]byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, file := range files {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(file)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestGeoTIFFsReadAlikeHoweverGDALWroteThem(t *testing.T) {
	var want []int16
	for i := range 21 * 37 {
		want = append(want, int16(300+7*(i/37)-11*(i%37)))
	}
	want[2*37+3] = terrain.Void
	for _, path := range readable(t) {
		tiles, err := readAll(path, fixture(t, "read/"+filepath.Base(path)))
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		box := tiles[0].Box()
		if off := math.Abs(box.North-47.5) + math.Abs(box.West-8.5) + math.Abs(box.East-8.51) + math.Abs(box.South-47.5+20.0/3600); off > 1e-8 {
			t.Errorf("%s covers %+v", path, box)
		}
		if tiles[0].Name+".tif" != filepath.Base(path) || !slices.Equal(tiles[0].HeightsM, want) {
			t.Errorf("%s: %s starts %v", path, tiles[0].Name, tiles[0].HeightsM[:80])
		}
	}
}

func TestHGTIsPlacedByItsName(t *testing.T) {
	plain := hgtOf(1201)
	zurich := terrain.Box{South: 47, West: 8, North: 48, East: 9}
	for _, test := range []struct {
		name string
		file []byte
		want terrain.Box
	}{
		{"N47E008.hgt", plain, zurich},
		{"N47E008.hgt", hgtOf(3601), zurich},
		{`C:\N10E010\s34w071 (1).HGT`, plain, terrain.Box{South: -34, West: -71, North: -33, East: -70}},
		{"N47E008.hgt.gz", gzipOf(t, "", plain), zurich},
		{"download.gz", gzipOf(t, "N47E008.hgt", plain), zurich},
		{"L32.zip", zipOf(t, map[string][]byte{"L32/N47E008.hgt": plain, "__MACOSX/L32/._N47E008.hgt": {1}, "n47e008.num": {1}}), zurich},
	} {
		tiles, err := readAll(test.name, test.file)
		if err != nil || len(tiles) != 1 {
			t.Fatalf("%s: %d tiles, %v", test.name, len(tiles), err)
		}
		heights := tiles[0].HeightsM
		if got := [4]int16{heights[0], heights[1], heights[2], heights[len(heights)-1]}; tiles[0].Box() != test.want || got != [4]int16{terrain.Void, -5, 400, 1234} {
			t.Errorf("%s covers %+v, with heights %v", test.name, tiles[0].Box(), got)
		}
	}
}

func TestAZipGivesEveryTileButNoMaskOrErrorEstimate(t *testing.T) {
	tile := fixture(t, "read/copernicus.tif")
	for want, files := range map[int]map[string][]byte{
		1: {"DEM/Copernicus_DSM_10_N47_00_E008_00_DEM.tif": tile, "AUXFILES/Copernicus_DSM_10_N47_00_E008_00_HEM.tif": tile},
		2: {"north.tif": tile, "south.tiff.gz": gzipOf(t, "", tile), "readme.txt": {1}},
	} {
		if tiles, err := readAll("tiles.zip", zipOf(t, files)); err != nil || len(tiles) != want || strings.HasSuffix(tiles[0].Name, "HEM") {
			t.Errorf("got %d tiles, want %d: %v", len(tiles), want, err)
		}
	}
}

func TestWhatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	hgt, copernicus := hgtOf(1201), fixture(t, "read/copernicus.tif")
	flipped := slices.Clone(copernicus)
	flipped[len(flipped)-2] ^= 1
	refused := func(name string) []byte { return fixture(t, "refused/"+name+".tif") }
	for _, test := range []struct {
		name string
		file []byte
		want string
	}{
		{"a.tif", refused("utm"), `projected in "WGS 84 / UTM zone 32N" (EPSG:32632)`},
		{"a.tif", refused("nad83"), `"NAD83" (EPSG:4269)`},
		{"a.tif", refused("navd88"), `NAVD88 height" (EPSG:5703)`},
		{"a.tif", refused("ellipsoid"), "from the WGS 84 ellipsoid"},
		{"a.tif", refused("zstd"), "compressed with ZSTD"},
		{"a.tif", refused("picture"), "3 bands"},
		{"a.tif", refused("bytes"), "8-bit samples"},
		{"a.tif", refused("mask"), "with a mask"},
		{"a.tif", refused("south-up"), "north at the top"},
		{"a.tif", refused("centimetres"), "not heights in metres"},
		{"a.tif", refused("unplaced"), "names no coordinate system"},
		{"a.tif", copernicus[:len(copernicus)-20], "cut short"},
		{"a.tif", flipped, "damaged"},
		{"N47E008.hgt", hgt[:len(hgt)-2], "not a whole SRTM .hgt tile"},
		{"N47E008.hgt", nil, "0 bytes"},
		{"N47E008.hgt", bytes.Repeat([]byte{0x64, 0x01}, 1201*1201), "not heights in metres"},
		{"N47E008.hgt.gz", gzipOf(t, "", hgt)[:900], "cut short"},
		{"zurich.hgt", hgt, "placed by its name"},
		{"N90E008.hgt", hgt, "N90E008 is not"},
		{"a.zip", zipOf(t, map[string][]byte{"a.txt": {1}}), "holds no .hgt or .tif"},
		{"a.zip", zipOf(t, map[string][]byte{"b.tif": {1}}), `"b.tif": it is not a GeoTIFF`},
	} {
		if _, err := readAll(test.name, test.file); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// FuzzTile holds that whatever is read can be cut into patches that the server accepts.
func FuzzTile(f *testing.F) {
	for _, path := range readable(f) {
		f.Add(fixture(f, "read/"+filepath.Base(path)))
	}
	f.Add(gzipOf(f, "a.tif", fixture(f, "read/srtm.tif")))
	f.Add(zipOf(f, map[string][]byte{"a.tif": fixture(f, "read/srtm.tif")}))
	f.Fuzz(func(t *testing.T, file []byte) {
		tiles, _ := readAll("N47E008.hgt", file)
		for _, tile := range tiles {
			patches, _ := tile.Patches()
			if _, err := terrain.NewMap(patches); err != nil {
				t.Fatalf("%v, of a grid of %d by %d that covers %+v", err, tile.Rows, tile.Columns, tile.Box())
			}
		}
	})
}
