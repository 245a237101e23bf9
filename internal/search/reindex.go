package search

import (
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/segment"
)

// claimsPerReindex keeps a step's transaction short.
const claimsPerReindex = 1000

// reindexSome brings one segment, or some claims, up to segment.Version. It needs no model,
// and leaves vectors as they are. It reports whether there was anything to do.
func (s *Service) reindexSome(ctx context.Context, caller scope.Caller) (outdated bool, err error) {
	err = s.store.View(ctx, caller, func(reader Reader) (err error) {
		outdated, err = reader.HasOutdatedIndex(ctx)
		return err
	})
	if err != nil || !outdated {
		return false, err
	}
	return true, s.edit(ctx, caller, func(e *edit) error {
		if at := slices.IndexFunc(e.Segments, func(info segment.Info) bool { return info.Version < segment.Version }); at >= 0 {
			return e.reindexSegment(ctx, e.Segments[at])
		}
		return e.ReindexClaims(ctx, claimsPerReindex, new(analysis.Analyser).Prefixes)
	})
}

func (e *edit) reindexSegment(ctx context.Context, info segment.Info) error {
	var builder segmentBuilder
	if err := e.EachChunk(ctx, info, builder.add); err != nil {
		return err
	}
	e.DeleteSegment(info)
	e.InsertSegment(builder.build(info.Model))
	return nil
}
