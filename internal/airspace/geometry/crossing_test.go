package geometry

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/golang/geo/s2"
)

func anyEdgesCross(ring []s2.Point) bool {
	for i := range len(ring) - 1 {
		for j := range i {
			if s2.CrossingSign(ring[i], ring[i+1], ring[j], ring[j+1]) == s2.Cross {
				return true
			}
		}
	}
	return false
}

// The corners lie on a small grid about the equator and the prime meridian, so many are exactly in line.
func TestTheSweepAgreesWithComparingEveryPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	verdicts := map[bool]int{}
	for range 3000 {
		const side = 7
		places := random.Perm(side * side)[:3+random.IntN(20)]
		// In order of bearing a ring is nearly always simple, and one swap may or may not spoil that.
		bearing := func(place int) float64 { return math.Atan2(float64(place/side)-3.1, float64(place%side)-3.2) }
		slices.SortFunc(places, func(a, b int) int { return int(1e9 * (bearing(a) - bearing(b))) })
		i := random.IntN(len(places))
		j := (i + random.IntN(3)) % len(places)
		places[i], places[j] = places[j], places[i]

		var corners []Ground
		for _, place := range places {
			corners = append(corners, GroundAt(float64(place/side-3)/100, float64(place%side-3)/100))
		}
		area, err := NewPolygon(corners)
		if err != nil {
			t.Fatal(err)
		}
		region := area.region()
		_, _, found := crossingEdges(region.rings[0], region.centre)
		if want := anyEdgesCross(region.rings[0]); found != want {
			t.Fatalf("the ring through %v: found a crossing is %t, want %t", places, found, want)
		}
		verdicts[found]++
	}
	if verdicts[true] < 500 || verdicts[false] < 500 {
		t.Errorf("the rings are too much alike: %v", verdicts)
	}
}
