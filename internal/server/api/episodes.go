package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
)

const maxEpisodeFileBytes = 5 << 20

func (s *Services) episodeRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/episodes", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "File an episode, unverified",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, report episode.Report) (airspace.Filed, error) {
			return s.Airspace.FileEpisode(ctx, c.Caller, c.IdempotencyKey, report)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/episodes/import", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "File episodes from NDJSON, all or none", MaxBodyBytes: maxEpisodeFileBytes,
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (airspace.Imported, error) {
			file, err := c.Body()
			if err != nil {
				return airspace.Imported{}, err
			}
			return s.Airspace.ImportEpisodes(ctx, c.Caller, c.IdempotencyKey, file)
		}).Accepting("application/x-ndjson"),
	}, {
		Method: http.MethodGet, Path: "/v1/episodes", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the tenant's episodes",
		Query:   append([]router.Parameter{{Name: "standing", Description: "unverified, verified-safe, rejected or disputed."}}, pageParameters...),
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.EpisodeList, error) {
			return s.Airspace.Episodes(ctx, c.Caller, episode.Standing(c.Query("standing")), page)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/episodes/{id}", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show an episode with its verdicts and any conflict",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (airspace.Reviewed, error) {
			return s.Airspace.Episode(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/episodes/{id}/review", Function: FunctionGeneral, Role: scope.Verify, Idempotent: true,
		Summary: "Verify or reject an episode that someone else filed",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, review airspace.Review) (airspace.Judged, error) {
			return s.Airspace.Review(ctx, c.Caller, c.IdempotencyKey, c.ID(), review)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/episodes/{id}/resolve", Function: FunctionGeneral, Role: scope.Verify, Idempotent: true,
		Summary: "End reviewers' disagreement about an episode",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, resolution airspace.Resolution) (airspace.Resolved, error) {
			return s.Airspace.Resolve(ctx, c.Caller, c.IdempotencyKey, c.ID(), resolution)
		}),
	}}
}
