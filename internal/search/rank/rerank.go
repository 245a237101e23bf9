package rank

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/model"
)

// RerankDepth is how many of the best hits the cross-encoder reads.
const RerankDepth = 20

const (
	// logitWeight is what a unit of the cross-encoder's logit counts, beside 1 for the lexical lane.
	// It only adjusts the order: alone, it ranks worse than the two lanes do.
	logitWeight = 0.05
	// maxLogit bounds logits on both sides, so that they can be made a positive part of a score.
	maxLogit = 12
	// The cross-encoder reads the best passage of a hit, after the end of the chunk before it.
	rerankedRunes, contextRunes = 1200, 400
)

// Rerank adds the cross-encoder's judgment to the scores of the first RerankDepth hits, and sorts them again.
// text returns the text of a hit, or of the chunk before one.
func Rerank(ctx context.Context, reranker model.Reranker, request Request, hits []Hit, text func(Ref) string) error {
	best := hits[:min(len(hits), RerankDepth)]
	passages := make([]string, len(best))
	for i, hit := range best {
		if _, passages[i] = request.Query.BestPassage(text(hit.Ref), rerankedRunes); hit.Previous != 0 {
			before := []rune(text(Ref{Doc: hit.Previous}))
			passages[i] = string(before[max(0, len(before)-contextRunes):]) + "\n" + passages[i]
		}
	}
	logits, err := reranker.Rerank(ctx, request.Text, passages)
	if err != nil {
		return fmt.Errorf("rerank: %w", err)
	}

	// The other features shrink to make room, so that no score is above 1.
	lanes := request.weights().sum()
	sum := lanes + 2*maxLogit*logitWeight
	for i := range hits {
		hit := &hits[i]
		features := hit.Features
		hit.Score, hit.Features = 0, map[string]Feature{}
		for name, feature := range features {
			hit.add(name, feature.Raw, feature.Weight*lanes/sum)
		}
		if i < len(best) {
			hit.add("rerank", maxLogit+float64(min(max(logits[i], -maxLogit), maxLogit)), logitWeight/sum)
		}
	}
	slices.SortStableFunc(best, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return nil
}
