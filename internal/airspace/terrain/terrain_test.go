package terrain_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/airspace/terrain/terraintest"
)

const arcS = 1.0 / 3600

var valley = terrain.Box{South: 47, West: 8, North: 47.05, East: 8.05}

func hills(lat, lon float64) float64 { return 600 + 150*math.Sin(lat*700)*math.Cos(lon*500) }

func mapOf(t *testing.T, grids ...*terrain.Grid) *terrain.Map {
	t.Helper()
	var all []terrain.Patch
	for _, grid := range grids {
		patches, err := grid.Patches()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, patches...)
	}
	m, err := terrain.NewMap(all)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func expectHeight(t *testing.T, m *terrain.Map, lat, lon, want float64) {
	t.Helper()
	got, known := m.HeightM(lat, lon)
	if known == math.IsNaN(want) || math.Abs(got-want) > 0.01 {
		t.Errorf("at %v, %v: got %v (known: %v), want %v", lat, lon, got, known, want)
	}
}

func TestHeightsAreInterpolatedBetweenSamples(t *testing.T) {
	slope := func(lat, lon float64) float64 { return 100 + (lat-47)*3600*2 + (lon-8)*3600 }
	m, random := mapOf(t, terraintest.Grid(valley, 3, slope)), rand.New(rand.NewPCG(1, 1))
	for range 500 {
		lat, lon := 47+random.Float64()*0.05, 8+random.Float64()*0.05
		expectHeight(t, m, lat, lon, slope(lat, lon))
	}
	expectHeight(t, m, 47, 8, 100)
	expectHeight(t, m, 46.9999, 8.01, math.NaN())
	expectHeight(t, nil, 47, 8, math.NaN())
}

func TestAVoidIsUnknownUnlessAnotherTileFillsIt(t *testing.T) {
	holed := terraintest.Grid(valley, 1, func(lat, lon float64) float64 {
		if math.Hypot(lat-47.01, lon-8.01) < arcS/2 {
			return math.NaN()
		}
		return 400
	})
	m := mapOf(t, holed)
	expectHeight(t, m, 47.01+0.9*arcS, 8.01, math.NaN())
	expectHeight(t, m, 47.01+1.1*arcS, 8.01, 400)
	if ground := m.Along(geometry.GroundAt(47.01, 8.002), geometry.GroundAt(47.01, 8.02), 0); ground.Complete || ground.LowMM < 440_000 {
		t.Errorf("across a void the ground is %+v", ground)
	}

	filled := mapOf(t, holed, terraintest.Grid(valley, 3, terraintest.Flat(410)))
	expectHeight(t, filled, 47.01, 8.01, 410)
	expectHeight(t, filled, 47.012, 8.01, 400)
}

func TestTilesThatStopOneStepShortMeetWithoutAGap(t *testing.T) {
	for _, seam := range []float64{8, 8.005, 180} {
		west := terraintest.Grid(terrain.Box{South: 47, West: seam - 0.02, North: 47.02, East: seam - arcS}, 1, terraintest.Flat(400))
		start := math.Mod(seam+180, 360) - 180
		east := terraintest.Grid(terrain.Box{South: 47, West: start, North: 47.02, East: start + 0.02}, 1, terraintest.Flat(420))
		ground := mapOf(t, west, east).Along(geometry.GroundAt(47.01, seam-0.01), geometry.GroundAt(47.01, seam+0.01), 0)
		if spreadMM := ground.HighMM - ground.LowMM; !ground.Complete || spreadMM < 19_800 || spreadMM > 20_200 {
			t.Errorf("across %v° the ground is %+v", seam, ground)
		}
	}
}

func TestAlongHoldsTheGroundUnderALegAndLittleMore(t *testing.T) {
	m, random := mapOf(t, terraintest.Grid(valley, 1, hills)), rand.New(rand.NewPCG(2, 2))
	place := func() geometry.Ground {
		return geometry.GroundAt(47.001+random.Float64()*0.048, 8.001+random.Float64()*0.048)
	}
	for range 20 {
		from, to := place(), place()
		lowM, highM := math.Inf(1), math.Inf(-1)
		for step := range 2001 {
			lat, lon := from.Moved(from.To(to).Mul(float64(step) / 2000)).LatLon()
			amslM, _ := m.HeightM(lat, lon)
			lowM, highM = min(lowM, amslM+geoid.OffsetM(lat, lon)), max(highM, amslM+geoid.OffsetM(lat, lon))
		}
		ground := m.Along(from, to, 0)
		belowM, aboveM := lowM-geometry.Metres(ground.LowMM), geometry.Metres(ground.HighMM)-highM
		if !ground.Complete || min(belowM, aboveM) < -0.05 || max(belowM, aboveM) > 15 {
			t.Errorf("got %+v for ground from %.1f to %.1f m", ground, lowM, highM)
		}
	}
}

func TestSearchLooksOnlyInsideTheArea(t *testing.T) {
	m := terraintest.Map(func(lat, lon float64) float64 {
		if math.Hypot(lat-47.02, lon-8.02) < arcS/2 {
			return 900
		}
		return 400
	})
	mast, centre := geometry.GroundAt(47.02, 8.02), geometry.GroundAt(47, 8)
	for beyondMM, want := range map[int64]bool{5000: true, -40_000: false} {
		area := geometry.Area{Centre: centre, RadiusMM: int64(centre.DistanceMM(mast)) + beyondMM}
		place, _, found := m.Search(area, func(ground terrain.Range) bool { return ground.HighMM > 800_000 })
		if found != want || found && place.DistanceMM(mast) > 15_000 {
			t.Errorf("reaching %d mm past the mast: found is %v, %.0f mm from it", beyondMM, found, place.DistanceMM(mast))
		}
	}
}

func TestThinningKeepsTheHighestSample(t *testing.T) {
	fine := terraintest.Grid(terrain.Box{South: 47, West: 8, North: 47.002, East: 8.002}, 0.05, terraintest.Flat(400))
	fine.HeightsM[len(fine.HeightsM)/2] = 470
	ground := mapOf(t, fine).In(fine.Box())
	if spreadMM := ground.HighMM - ground.LowMM; !ground.Complete || spreadMM != 70_000 {
		t.Errorf("got %+v", ground)
	}
}

func TestALazyMapLoadsABlockOnceAndKeepsItsError(t *testing.T) {
	loads, down := 0, errors.New("down")
	m := terrain.NewLazyMap(func(terrain.Block) ([]terrain.Patch, error) {
		if loads++; loads > 1 {
			return nil, down
		}
		return nil, nil
	})
	for _, lon := range []float64{8.001, 8.002, 9, 10} {
		expectHeight(t, m, 47.001, lon, math.NaN())
	}
	if loads != 2 || !errors.Is(m.Err(), down) {
		t.Errorf("%d loads, and %v", loads, m.Err())
	}
}

func TestGridsThatCannotServeAreRefused(t *testing.T) {
	for want, grid := range map[string]*terrain.Grid{
		"too far to show a ridge": terraintest.Grid(valley, 30, hills),
		"is a void":               terraintest.Grid(valley, 3, terraintest.Flat(math.NaN())),
		"smaller tiles":           {NorthDeg: 50, LatStepDeg: 3 * arcS, LonStepDeg: 3 * arcS, Rows: 12000, Columns: 12000},
		"in degrees":              {NorthDeg: 5_200_000, WestDeg: 400_000, LatStepDeg: 30, LonStepDeg: 30, Rows: 9, Columns: 9},
	} {
		if _, err := grid.Patches(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	patches, err := terraintest.Grid(valley, 10, hills).Patches()
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(patches[0]))
	f.Add([]byte(slices.Concat(patches[0], []byte{0})))
	f.Fuzz(func(t *testing.T, patch []byte) {
		m, err := terrain.NewMap([]terrain.Patch{patch})
		if err != nil {
			return
		}
		block, _, _ := terrain.Patch(patch).Decode()
		if ground := m.In(block.Box()); ground.Any() && (ground.LowMM < -700_000 || ground.HighMM > 9_200_000) {
			t.Errorf("got %+v", ground)
		}
	})
}
