package search

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// Collection counts what a project holds under one source_config_id.
type Collection struct {
	SourceConfigID string    `json:"source_config_id"`
	Sources        int       `json:"sources" doc:"Its files, or other values of source_id."`
	Chunks         int       `json:"chunks"`
	ChangedAt      time.Time `json:"changed_at" doc:"When its newest text was stored."`
}

// Collections lists a project's collections by name.
type Collections struct {
	Collections []Collection `json:"collections"`
	Basis       Basis        `json:"basis" doc:"Send it with the writes that you plan from here on. They are refused if someone else changes their collection first."`
}

// ListedChunk is what a sync needs to know of a stored chunk.
type ListedChunk struct {
	chunk.Coordinates
	TextBytes int          `json:"text_bytes"`
	Cited     bool         `json:"cited,omitzero" doc:"A claim cites this text."`
	Origin    chunk.Origin `json:"origin,omitzero" doc:"Set on a chunk that a sync of files stored."`
}

// ListedRow is a ListedChunk as it is stored.
type ListedRow struct {
	ListedChunk
	Doc int64
	// Metadata is empty if it is far larger than a sync writes.
	Metadata []byte
}

// Collections returns the collections that hold the project's ingested chunks.
func (s *Service) Collections(ctx context.Context, caller scope.Caller) (list Collections, err error) {
	err = s.store.View(ctx, caller, func(reader Reader) (err error) {
		lastEdit, err := reader.LastEdit(ctx)
		if err != nil {
			return err
		}
		list.Basis = newBasis(lastEdit)
		list.Collections, err = reader.Collections(ctx)
		return err
	})
	return list, err
}

// ListCoordinates is List without the chunks' content, for finding the stale ones.
func (s *Service) ListCoordinates(ctx context.Context, caller scope.Caller, listing Listing) (page Page[ListedChunk], err error) {
	var rows []ListedRow
	rows, page.Cursor, err = readPage(ctx, s.store, caller, listing, Reader.ListedPage, func(row ListedRow) int64 { return row.Doc })
	for _, row := range rows {
		var metadata struct {
			Extra chunk.Origin `json:"extra"`
		}
		// A record's extra is free-form. One that does not read as an origin has none.
		if wire.Unmarshal(row.Metadata, &metadata) == nil {
			row.Origin = metadata.Extra
		}
		page.Chunks = append(page.Chunks, row.ListedChunk)
	}
	return page, err
}
