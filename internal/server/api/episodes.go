package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const maxEpisodeFileBytes = 5 << 20

func episodeRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/v1/episodes", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "File an episode, unverified",
		Handler: exchange(func(ctx context.Context, c *Call, report episode.Report) (airspace.Filed, error) {
			return c.Airspace.FileEpisode(ctx, c.Caller, c.IdempotencyKey, report)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/episodes/import", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "File episodes from NDJSON, all or none", MaxBodyBytes: maxEpisodeFileBytes,
		Handler: answer(func(ctx context.Context, c *Call) (airspace.Imported, error) {
			file, err := c.Body()
			if err != nil {
				return airspace.Imported{}, err
			}
			return c.Airspace.ImportEpisodes(ctx, c.Caller, c.IdempotencyKey, file)
		}).Accepting("application/x-ndjson"),
	}, {
		Method: http.MethodGet, Path: "/v1/episodes", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the tenant's episodes",
		Query:   append([]Parameter{{"standing", "unverified, verified-safe, rejected or disputed."}}, pageParameters...),
		Handler: paged(func(ctx context.Context, c *Call, page airspace.Page) (airspace.EpisodeList, error) {
			return c.Airspace.Episodes(ctx, c.Caller, episode.Standing(c.Query("standing")), page)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/episodes/{id}", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show an episode with its verdicts and any conflict",
		Handler: answer(func(ctx context.Context, c *Call) (airspace.Reviewed, error) {
			return c.Airspace.Episode(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/episodes/{id}/review", Function: FunctionGeneral, Role: scope.Verify, Idempotent: true,
		Summary: "Verify or reject an episode that someone else filed",
		Handler: exchange(func(ctx context.Context, c *Call, review airspace.Review) (airspace.Judged, error) {
			return c.Airspace.Review(ctx, c.Caller, c.IdempotencyKey, c.ID(), review)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/episodes/{id}/resolve", Function: FunctionGeneral, Role: scope.Verify, Idempotent: true,
		Summary: "End reviewers' disagreement about an episode",
		Handler: exchange(func(ctx context.Context, c *Call, resolution airspace.Resolution) (airspace.Resolved, error) {
			return c.Airspace.Resolve(ctx, c.Caller, c.IdempotencyKey, c.ID(), resolution)
		}),
	}}
}
