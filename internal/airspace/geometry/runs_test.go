package geometry

import (
	"math/rand/v2"
	"testing"
)

func drift(random *rand.Rand) (path Path) {
	lat, lon := 47.0, 8.0
	for i := range int64(4*runLegs + random.IntN(3)) {
		lat, lon = lat+random.NormFloat64()/5000, lon+random.NormFloat64()/5000
		path = append(path, Point{Ground: GroundAt(lat, lon), TimeMS: 1000 * i})
	}
	return path
}

func TestPassingOverRunsLosesNoPairWithinReach(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3 {
		one, other, reachMM := drift(random), drift(random), int64(30_000)
		yielded := map[[2]leg]bool{}
		for a, b := range legPairs(one, other, AnyTimeMS, &reachMM) {
			yielded[[2]leg{a, b}] = true
		}
		for i := range len(one) - 1 {
			for j := range len(other) - 1 {
				a, b := leg{one[i], one[i+1]}, leg{other[j], other[j+1]}
				if !yielded[[2]leg{a, b}] && closerThan[approximate](a, b, Minima{reachMM, 1, AnyTimeMS}) {
					t.Fatalf("legs %d and %d are within reach, but were passed over", i, j)
				}
			}
		}
		if all := len(one) * len(other); len(yielded) == 0 || len(yielded) > all/2 {
			t.Errorf("%d pairs of %d were yielded", len(yielded), all)
		}
	}
}
