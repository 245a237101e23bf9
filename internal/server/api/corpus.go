package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/server/router"
)

const defaultChunksPerPage, maxChunksPerPage = 1000, 10_000

func (s *Services) corpusRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/ingest", Function: FunctionCorpus, Role: scope.Ingest,
		Summary: "Add or replace chunks, one JSON record on each line",
		Query: []router.Parameter{
			{Name: "allow_secrets", Description: "true stores what looks like a credential, which is otherwise taken out."},
			{Name: "basis", Description: "From the list of collections. If someone else has since changed one that these records are for, the import stops with 409 collection_changed."},
		},
		MaxBodyBytes: chunk.MaxImportBytes, BodyCost: router.Streamed, LongRunning: true,
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (search.Ingested, error) {
			options := search.ImportOptions{AllowSecrets: c.Query("allow_secrets") == "true", Basis: c.Query("basis")}
			return s.Search.Import(ctx, c.Caller, c.Request.Body, c.Request.ContentLength, options)
		}).Accepting("application/x-ndjson"),
	}, {
		Method: http.MethodGet, Path: "/v1/collections", Function: FunctionCorpus, Role: scope.Ingest,
		Summary: "List the collections of ingested chunks",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (search.Collections, error) {
			return s.Search.Collections(ctx, c.Caller)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/chunks", Function: FunctionCorpus, Role: scope.Ingest, OrAdmin: true,
		Summary: "List the ids, hashes and origins of ingested chunks, to find the stale ones",
		Query: []router.Parameter{
			{Name: "source_config_id", Description: "Only this collection."},
			{Name: "cursor", Description: "From the page before. The last page has an empty one."},
			{Name: "limit", Description: "1 to 10,000; 1,000 by default."},
		},
		Handler: router.Reply(s.listChunks),
	}, {
		Method: http.MethodPost, Path: "/v1/chunks/remove", Function: FunctionCorpus, Role: scope.Ingest, OrAdmin: true,
		Summary: "Remove ingested chunks",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, removal search.Removal) (search.Removed, error) {
			return s.Search.Remove(ctx, c.Caller, removal)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/reembed", Function: FunctionCorpus, Role: scope.Ingest,
		Summary: "Move the project to the server's embedding model, and fill in some of its pending vectors",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (search.Reembedding, error) {
			return s.Search.Reembed(ctx, c.Caller)
		}),
	}}
}

func (s *Services) listChunks(ctx context.Context, c *router.Call) (search.Page[search.ListedChunk], error) {
	limit, err := c.QueryInt("limit", defaultChunksPerPage, 1, maxChunksPerPage)
	if err != nil {
		return search.Page[search.ListedChunk]{}, err
	}
	listing := search.Listing{SourceConfigID: c.Query("source_config_id"), After: c.Query("cursor"), Limit: limit}
	return s.Search.ListCoordinates(ctx, c.Caller, listing)
}
