package search

import (
	"context"
	"fmt"
	"strconv"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// Chunk returns one chunk, or nil if there is none that the caller may see. The id claim:N names a claim.
func (s *Service) Chunk(ctx context.Context, caller scope.Caller, id string) (*chunk.Chunk, error) {
	id, err := wire.Label("id", id, chunk.MaxLabelBytes)
	if err != nil {
		return nil, err
	}
	var row *Row
	err = s.store.View(ctx, caller, func(reader Reader) (err error) {
		if claim, isClaim := ClaimIDOf(id); isClaim {
			row, err = reader.Claim(ctx, claim)
		} else {
			row, err = reader.Chunk(ctx, id)
		}
		return err
	})
	if err != nil || row == nil {
		return nil, err
	}
	found, err := row.chunk(caller.Project)
	if err != nil {
		return nil, err
	}
	if found.Facets == nil {
		found.Facets = map[string][]string{}
	}
	found.Facets["project"], found.Facets["agent"] = []string{caller.Project}, []string{row.Agent}
	return &found, nil
}

func (r Row) chunk(project string) (chunk.Chunk, error) {
	found := chunk.Chunk{
		ChunkID: r.ChunkID, Project: project, SHA256: r.SHA256, EmbeddingInputSHA256: r.SHA256,
		Record: chunk.Record{
			Source: r.Source, SourceID: r.SourceID, SourceConfigID: r.SourceConfigID, ChunkIndex: r.Index, Text: r.Text,
		},
	}
	if err := wire.Unmarshal(r.Metadata, &found.Metadata); err != nil {
		return found, fmt.Errorf("read the metadata of chunk %s: %w", r.ChunkID, err)
	}
	return found, nil
}

// Abridge keeps only the time and the role of the row's metadata.
func (r Row) Abridge() (Row, error) {
	stored, err := r.chunk("")
	if err != nil {
		return r, err
	}
	links := stored.Links
	r.Abridged = stored.Extra != nil || links.FilePath+links.DuckDBRowKey != "" || len(links.ParentIDs) > 0
	r.Metadata, err = wire.Marshal(chunk.Metadata{Time: stored.Time, Role: stored.Role})
	return r, err
}

// Listing asks for a page of a project's ingested chunks, in the order they were last written.
type Listing struct {
	SourceConfigID string // only this collection, if set
	After          string // the cursor of the page before
	Limit          int
}

// Page is part of a list. Its cursor is empty on the last page.
type Page[T any] struct {
	Chunks []T    `json:"chunks"`
	Cursor string `json:"cursor"`
}

// List returns whole chunks, whose records can be ingested again as they are.
// A chunk can be a megabyte, so keep the limit small.
func (s *Service) List(ctx context.Context, caller scope.Caller, listing Listing) (Page[chunk.Chunk], error) {
	rows, cursor, err := readPage(ctx, s.store, caller, listing, Reader.Page, func(row Row) int64 { return row.Doc })
	if err != nil {
		return Page[chunk.Chunk]{}, err
	}
	page := Page[chunk.Chunk]{Chunks: make([]chunk.Chunk, len(rows)), Cursor: cursor}
	for i, row := range rows {
		if page.Chunks[i], err = row.chunk(caller.Project); err != nil {
			return Page[chunk.Chunk]{}, err
		}
	}
	return page, nil
}

// readPage reads one row more than the page holds, to learn whether another page follows.
func readPage[T any](
	ctx context.Context, store Store, caller scope.Caller, listing Listing,
	read func(Reader, context.Context, string, int64, int) ([]T, error), docOf func(T) int64,
) (rows []T, cursor string, err error) {
	var after int64
	if listing.After != "" {
		if after, err = strconv.ParseInt(listing.After, 10, 64); err != nil {
			return nil, "", fault.Field("cursor", "is not one that this list returned")
		}
	}
	err = store.View(ctx, caller, func(reader Reader) (err error) {
		rows, err = read(reader, ctx, listing.SourceConfigID, after, listing.Limit+1)
		return err
	})
	if err != nil || len(rows) <= listing.Limit {
		return rows, "", err
	}
	rows = rows[:listing.Limit]
	return rows, strconv.FormatInt(docOf(rows[len(rows)-1]), 10), nil
}
