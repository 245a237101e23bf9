package search

import (
	"cmp"

	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// segmentBuilder indexes rows, in order of their numbers. The zero value is ready.
type segmentBuilder struct {
	analyser analysis.Analyser
	builder  segment.Builder
	vectors  map[int64]vector.Packed
}

func (b *segmentBuilder) add(row Row) error {
	stored, err := row.chunk("")
	if err != nil {
		return err
	}
	if b.vectors == nil {
		b.vectors = map[int64]vector.Packed{}
	}
	b.vectors[row.Doc] = row.Vector
	document := b.analyser.Document(row.Text, row.SourceID, stored.Links.FilePath)
	b.builder.Add(segment.NewEntry(row.Doc, row.Coordinates, row.Index, *cmp.Or(stored.Time, &row.ChangedAt)), document)
	return nil
}

func (b *segmentBuilder) build(model string) segment.Segment {
	return b.builder.Build(model, b.vectors)
}
