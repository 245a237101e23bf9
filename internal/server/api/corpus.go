package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const defaultChunksPerPage, maxChunksPerPage = 1000, 10_000

func corpusRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/v1/ingest", Function: FunctionCorpus, Role: scope.Ingest,
		Summary:      "Add or replace chunks, one JSON record on each line",
		MaxBodyBytes: chunk.MaxImportBytes, BodyCost: Streamed, Unhurried: true,
		Handler: answer(func(ctx context.Context, c *Call) (search.Ingested, error) {
			return c.Search.Import(ctx, c.Caller, c.Request.Body, c.Request.ContentLength)
		}).Accepting("application/x-ndjson"),
	}, {
		Method: http.MethodGet, Path: "/v1/chunks", Function: FunctionCorpus, Role: scope.Ingest,
		Summary: "List the ids and hashes of ingested chunks, to find the stale ones",
		Query: []Parameter{
			{"source_config_id", "Only this collection."},
			{"cursor", "From the page before. The last page has an empty one."},
			{"limit", "1 to 10,000; 1,000 by default."},
		},
		Handler: answer(listChunks),
	}, {
		Method: http.MethodPost, Path: "/v1/chunks/remove", Function: FunctionCorpus, Role: scope.Ingest,
		Summary: "Remove ingested chunks",
		Handler: exchange(func(ctx context.Context, c *Call, removal search.Removal) (search.Removed, error) {
			return c.Search.Remove(ctx, c.Caller, removal)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/reembed", Function: FunctionCorpus, Role: scope.Ingest,
		Summary: "Take one step in moving the project to the server's embedding model",
		Handler: answer(func(ctx context.Context, c *Call) (search.Reembedding, error) {
			return c.Search.Reembed(ctx, c.Caller)
		}),
	}}
}

func listChunks(ctx context.Context, c *Call) (search.Page[chunk.Coordinates], error) {
	limit, err := c.QueryInt("limit", defaultChunksPerPage, 1, maxChunksPerPage)
	if err != nil {
		return search.Page[chunk.Coordinates]{}, err
	}
	listing := search.Listing{SourceConfigID: c.Query("source_config_id"), After: c.Query("cursor"), Limit: limit}
	return c.Search.ListCoordinates(ctx, c.Caller, listing)
}
