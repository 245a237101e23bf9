package search

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/search/rank"
)

// rerankerTimeout is how long the first search waits for the reranker's download, which then goes on without it.
const rerankerTimeout = 15 * time.Second

// rerank reorders the best hits with the cross-encoder. If there is none, they keep their order, with a warning.
func (s *search) rerank(ctx context.Context, result *Result) error {
	if len(s.ranked) == 0 {
		return nil
	}
	opening, cancel := context.WithTimeout(ctx, rerankerTimeout)
	defer cancel()
	reranker, unavailable := s.library.Reranker(opening)
	if unavailable != nil {
		result.Warnings = append(result.Warnings, Warning{"rerank_unavailable",
			"The hits are not reranked: the reranking model is still being downloaded, or cannot be. Try again in a minute."})
		return ctx.Err()
	}
	err := rank.Rerank(ctx, reranker, s.request, s.ranked, func(ref rank.Ref) string { return s.rows[ref].Text })
	result.Diagnostics.Reranked = err == nil
	return err
}
