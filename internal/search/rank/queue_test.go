package rank

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheBestComeFirstAndOfEqualsTheNewer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := range 70 {
		scores := make([]float32, size)
		var pool []scored
		var want []int32
		for position := range int32(size) {
			scores[position] = float32(random.IntN(20)) / 7
			pool, want = append(pool, scoredAt(position, scores[position])), append([]int32{position}, want...)
		}
		slices.SortStableFunc(want, func(a, b int32) int { return int(100 * (scores[b] - scores[a])) })
		if got := slices.Collect(bestFirst(pool)); !slices.Equal(got, want) {
			t.Fatalf("scores %v came in the order %v", scores, got)
		}
	}
}
