package rules

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/terrain/terraintest"
)

// seaM is sea level at the test site, as a W84 height. The heights that follow are above sea level.
var seaM = geoid.OffsetM(10, 10)

func amsl(eastM, northM, amslM, seconds float64) geometry.Point {
	return pointAt(eastM, northM, seaM+amslM, seconds)
}

// over replaces the stated ground by terrain, whose height is given by metres east and north.
func over(heightM func(eastM, northM float64) float64) edit {
	return func(c *Case) {
		c.Terms.Ground, c.Terms.FiledLowestAltM = nil, -1000
		c.Sky.Terrain = terraintest.Map(func(lat, lon float64) float64 { return heightM((lon-10)*109_639, (lat-10)*110_608) })
	}
}

// bump is a plain at 400 m, with a band from 400 to 600 m north that is higher, lower or, with NaN, a void.
func bump(byM float64) edit {
	return over(func(_, northM float64) float64 {
		if math.Abs(northM-500) <= 100 {
			return 400 + byM
		}
		return 400
	})
}

// bank is a plain at 400 m that steps up or down 100 m to the east of the route.
func bank(byM float64) edit {
	return over(func(eastM, _ float64) float64 {
		if eastM > 100 {
			return 400 + byM
		}
		return 400
	})
}

var plain, void = bump(0), bump(math.NaN())

func levelAt(amslM float64) edit {
	return flies(amsl(0, 0, amslM, 0), amsl(0, 1000, amslM, 100))
}

// hop takes off from one height, cruises at 460 m and lands on another.
func hop(fromM, toM float64) edit {
	return flies(amsl(0, 0, fromM, 0), amsl(0, 0, 460, 30), amsl(0, 1000, 460, 130), amsl(0, 1000, toM, 190))
}

func stating(amslM float64) edit {
	return func(c *Case) { c.Terms.Ground = &Ground{LowM: seaM + amslM, HighM: seaM + amslM} }
}

func volumeAlone(radiusM, lowerM, upperM float64) edit {
	return all(volumeAt(500, radiusM, lowerM, upperM), noPath)
}

func volumeAt(northM, radiusM, lowerM, upperM float64) edit {
	return func(c *Case) {
		c.Flight.Prisms = cylinder(circleAt(0, northM, radiusM), 0, 100)
		c.Flight.Prisms[0].LowerMM, c.Flight.Prisms[0].UpperMM = geometry.Millimetres(seaM+lowerM), geometry.Millimetres(seaM+upperM)
	}
}

// zoneOver covers an area at all heights but for the layer's limits above the ground.
func zoneOver(area geometry.Area, layer Layer, authorised ...string) edit {
	layer.Prism = geometry.Prism{Area: area, LowerMM: -geometry.UnboundedMM, UpperMM: geometry.UnboundedMM}
	return func(c *Case) {
		c.Sky.Structures = []Structure{{ID: "Z", Kind: Zone, Layers: []Layer{layer}, AuthorisedProjects: authorised}}
	}
}

func TestRulesOverTerrain(t *testing.T) {
	everywhere, nearStart := circleAt(0, 500, 900), circleAt(0, 100, 100)
	from120, upTo50 := Layer{LowerAGLMM: new(int64(120_000))}, Layer{UpperAGLMM: new(int64(50_000))}
	ceiling200ft, ceiling0 := Layer{CeilingAGLMM: new(int64(60_960))}, Layer{CeilingAGLMM: new(int64(0))}
	for _, row := range []struct {
		rule Rule
		name string
		edit edit
		want Status
	}{
		{Ceiling, "at it, with the data's error", all(plain, levelAt(515)), Passed},
		{Ceiling, "perhaps over it", all(plain, levelAt(516)), Failed},
		{Ceiling, "over a basin between two waypoints", all(bump(-61), levelAt(460)), Failed},
		{Ceiling, "a stated ground does not raise the terrain", all(plain, levelAt(560), stating(500)), Failed},
		{Ceiling, "with its allowance in height", all(plain, levelAt(510), allowing(0, 6)), Failed},
		{Ceiling, "with its allowance over lower ground", all(bank(-70), levelAt(460), allowing(150, 0)), Failed},
		{Ceiling, "beside lower ground", all(bank(-70), levelAt(460), allowing(50, 0)), Passed},
		{Ceiling, "across a void", all(void, levelAt(460)), NotEvaluated},
		{Ceiling, "too high before a void", all(void, levelAt(530)), Failed},
		{Ceiling, "across a void, by the stated ground", all(void, levelAt(460), stating(400)), Passed},
		{Ceiling, "too high for the stated ground in a void", all(void, levelAt(460), stating(300)), Failed},
		{Ceiling, "a volume over lower ground", all(bank(-70), volumeAlone(150, 400, 460)), Failed},
		{Ceiling, "a volume beside it", all(bank(-70), volumeAlone(80, 400, 460)), Passed},

		{AboveGround, "through a ridge between two waypoints", all(bump(150), hop(400, 400)), Failed},
		{AboveGround, "over it by less than the data's error", all(bump(56), hop(400, 400)), Failed},
		{AboveGround, "over it by more", all(bump(54), hop(400, 400)), Passed},
		{AboveGround, "with its allowance in height", all(plain, levelAt(412), allowing(0, 8)), Failed},
		{AboveGround, "with its allowance in a bank", all(bank(70), levelAt(460), allowing(150, 0)), Failed},
		{AboveGround, "from a clearing among trees", all(plain, hop(381, 400)), Passed},
		{AboveGround, "from far under the ground", all(plain, hop(375, 400)), Failed},
		{AboveGround, "to far under it", all(plain, hop(400, 375)), Failed},
		{AboveGround, "level, just under it", all(plain, flies(amsl(0, 0, 395, 0), amsl(0, 50, 395, 9))), Failed},
		{AboveGround, "a glide of 4°", all(plain, flies(amsl(0, 0, 470, 0), amsl(0, 1000, 400, 60)), allowing(30, 15)), Passed},
		{AboveGround, "a glide through a ridge", all(bump(35), flies(amsl(0, 0, 470, 0), amsl(0, 1000, 400, 60))), Failed},
		{AboveGround, "a cruise that skims a ridge soon after take-off", all(bump(58), flies(amsl(0, 350, 390, 0), amsl(0, 350, 460, 30), amsl(0, 450, 460, 50))), Failed},
		{AboveGround, "a landing on the way", all(plain, flies(amsl(0, 0, 460, 0), amsl(0, 0, 400, 40), amsl(0, 0, 400, 60), amsl(0, 0, 460, 90))), Passed},
		{AboveGround, "a dip to the ground on the way", all(plain, flies(amsl(0, 0, 460, 0), amsl(0, 500, 400, 50), amsl(0, 1000, 460, 100))), Failed},
		{AboveGround, "across a void", all(void, hop(400, 400)), NotEvaluated},
		{AboveGround, "under the stated ground in a void", all(void, hop(400, 400), stating(470)), Failed},
		{AboveGround, "a volume from the ground up", all(bank(30), volumeAlone(150, 400, 460)), Passed},
		{AboveGround, "a volume whose top is in a bank", all(bank(70), volumeAlone(150, 400, 460)), Failed},
		{AboveGround, "a spiral whose bottom is in a bank", all(bank(40), hop(400, 400), volumeAt(500, 150, 430, 500)), Failed},
		{AboveGround, "one that clears it", all(bank(20), hop(400, 400), volumeAt(500, 150, 430, 500)), Passed},
		{AboveGround, "the space for a take-off beside a bank", all(bank(40), hop(412, 400), volumeAt(0, 150, 412, 460)), Passed},
		{AboveGround, "beside one that is higher than its top", all(bank(70), hop(400, 400), volumeAt(0, 150, 400, 460)), Failed},
		{AboveGround, "a runway", all(plain, hop(400, 400), volumeAt(1000, 80, 400, 403)), Passed},
		{AboveGround, "a payload lowered to the ground", all(plain, hop(400, 400), volumeAt(500, 2, 400, 460)), Passed},

		{Geozones, "within the margin", all(plain, levelAt(460), zoneOver(circleAt(64, 500, 50), Layer{})), Failed},
		{Geozones, "just outside it", all(plain, levelAt(460), zoneOver(circleAt(66, 500, 50), Layer{})), Passed},
		{Geozones, "under a zone from 120 m", all(plain, levelAt(504), zoneOver(everywhere, from120)), Passed},
		{Geozones, "within the margin under it", all(plain, levelAt(506), zoneOver(everywhere, from120)), Failed},
		{Geozones, "where it dips into a basin", all(bump(-50), levelAt(460), zoneOver(everywhere, from120)), Failed},
		{Geozones, "where the basin is outside it", all(bump(-50), levelAt(460), zoneOver(nearStart, from120)), Passed},
		{Geozones, "under it across a void", all(void, levelAt(460), stating(400), zoneOver(everywhere, from120)), Failed},
		{Geozones, "under it, with a void outside it", all(void, levelAt(460), zoneOver(nearStart, from120)), Passed},
		{Geozones, "under it with no terrain", zoneOver(everywhere, from120), Failed},
		{Geozones, "over a zone up to 50 m", all(plain, levelAt(466), zoneOver(everywhere, upTo50)), Passed},
		{Geozones, "where it rises with a ridge", all(bump(20), levelAt(466), zoneOver(everywhere, upTo50)), Failed},
		{Geozones, "a volume under a zone", all(plain, volumeAlone(80, 400, 514), zoneOver(everywhere, from120)), Passed},
		{Geozones, "a volume within the data's error of it", all(plain, volumeAlone(80, 400, 516), zoneOver(everywhere, from120)), Failed},

		{Geozones, "not authorised, under a ceiling", all(plain, levelAt(430), zoneOver(everywhere, ceiling200ft)), Failed},
		{Geozones, "authorised, at the ceiling", all(plain, levelAt(455.96), zoneOver(everywhere, ceiling200ft, "kestrel")), Passed},
		{Geozones, "authorised, perhaps above it", all(plain, levelAt(457), zoneOver(everywhere, ceiling200ft, "kestrel")), Failed},
		{Geozones, "authorised, at it by the stated ground", all(levelAt(460.96), stating(400), zoneOver(everywhere, ceiling200ft, "kestrel")), Passed},
		{Geozones, "authorised, above it by the stated ground", all(levelAt(461), stating(400), zoneOver(everywhere, ceiling200ft, "kestrel")), Failed},
		{Geozones, "authorised, over unknown ground", all(noGround, zoneOver(everywhere, ceiling200ft, "kestrel")), Failed},
		{Geozones, "authorised, where the ceiling is 0", all(plain, levelAt(400), zoneOver(everywhere, ceiling0, "kestrel")), Failed},
	} {
		c := northbound()
		row.edit(&c)
		if got := JudgeOne(row.rule, c); got.Status != row.want || (got.Status == Failed && len(got.Locations) == 0) {
			t.Errorf("%s, %s: got %s (%s), want %s", row.rule, row.name, got.Status, got.Detail, row.want)
		}
	}
}

func TestTheFloorAndTheCeilingAgreeWithAWalkAlongTheLeg(t *testing.T) {
	random, outcomes := rand.New(rand.NewPCG(3, 3)), map[Status]int{}
	c := northbound()
	over(func(eastM, northM float64) float64 { return 400 + 45*math.Sin(eastM/130)*math.Cos(northM/170) })(&c)
	for range 200 {
		between := func(low, high float64) float64 { return low + random.Float64()*(high-low) }
		flies(amsl(between(-300, 300), 0, between(452, 520), 0), amsl(between(-300, 300), 900, between(452, 520), 100))(&c)
		if random.IntN(2) == 0 {
			c.Flight.Path[0].HeightMM = amsl(0, 0, between(420, 450), 0).HeightMM
			c.Flight.Path[1].HeightMM = c.Flight.Path[0].HeightMM // level, so that it cannot be a take-off
		}
		lowestM, highestM := math.Inf(1), math.Inf(-1)
		for ms := int64(0); ms <= 100_000; ms += 50 {
			at := c.Flight.Path.At(startMS + ms)
			lat, lon := at.Ground.LatLon()
			groundM, _ := c.Sky.Terrain.HeightM(lat, lon)
			aboveM := geometry.Metres(at.HeightMM) - geoid.OffsetM(lat, lon) - groundM
			lowestM, highestM = min(lowestM, aboveM), max(highestM, aboveM)
		}
		for rule, spareM := range map[Rule]float64{AboveGround: lowestM - 5, Ceiling: 115.5 - highestM} {
			got := JudgeOne(rule, c).Status
			if outcomes[got]++; got == Passed && spareM < -0.05 || got != Passed && spareM > 1 {
				t.Errorf("%s gave %s with %.2f m to spare, for %v", rule, got, spareM, c.Flight.Path)
			}
		}
	}
	if min(outcomes[Passed], outcomes[Failed]) < 50 {
		t.Errorf("the flights were too alike to test anything: %v", outcomes)
	}
}
