// Package ranktest runs the real ranking over an index held in memory, for tests and evaluations.
package ranktest

import (
	"slices"

	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/model"
)

// Index holds records, numbered from 1.
type Index struct {
	corpus  *rank.Corpus
	stored  rank.Index
	vectors []vector.Packed
}

// NewIndex analyses and embeds the records.
func NewIndex(records []chunk.Record, embedder model.Embedder) *Index {
	index := &Index{stored: rank.Index{Blocks: map[rank.BlockKey]segment.Block{}}}
	var analyser analysis.Analyser
	var tables []segment.Table
	for batch := range slices.Chunk(records, segment.MaxEntries) {
		var builder segment.Builder
		for _, record := range batch {
			packed := vector.Pack(embedder.Embed(record.Text))
			index.vectors = append(index.vectors, packed)
			at := chunk.Coordinates{Source: record.Source, SourceID: record.SourceID}
			entry := segment.NewEntry(int64(len(index.vectors)), at, record.ChunkIndex)
			builder.Add(entry, packed.Sketch(), analyser.Document(record.Text))
		}
		built := builder.Build(embedder.Identity())
		tables = append(tables, built.Table)
		for number, block := range built.Blocks {
			index.stored.Blocks[rank.BlockKey{Segment: built.Info.ID, Block: number}] = block
		}
	}
	index.corpus = rank.NewCorpus(tables)
	return index
}

// Search returns hits, best first. A hit's record is at position Doc - 1.
func (i *Index) Search(request rank.Request) []rank.Hit {
	shortlist := i.corpus.Shortlist(request, i.stored)
	for n, candidate := range shortlist.Candidates {
		if candidate.WantsVector {
			shortlist.Candidates[n].Vector = i.vectors[candidate.Doc-1]
		}
	}
	return shortlist.Fuse()
}
