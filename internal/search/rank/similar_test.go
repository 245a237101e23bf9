package rank

import (
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/model"
)

func TestTheComparerDecidesUnlessAClaimLacksItsVector(t *testing.T) {
	embedder := model.NewHashEmbedder()
	pack := func(text string) vector.Packed { return vector.Pack(embedder.Embed(text)) }
	own, other := pack("releases are cut from main"), pack("lunch at noon")
	comparison := Comparison{Own: ComparedVectors{own, own}, Baseline: NewBaseline(embedder), ComparerBaseline: NewBaseline(embedder)}
	for want, vectors := range map[int64]map[int64]ComparedVectors{
		2: {1: {own, other}, 2: {other, own}},
		1: {1: {own, nil}, 2: {other, own}},
	} {
		if got := comparison.Similar(Candidates{1: 0, 2: 0}, vectors, 2); !slices.Equal(got, []Alike{{want, true}}) {
			t.Errorf("got %v, want claim %d alone", got, want)
		}
	}
}
