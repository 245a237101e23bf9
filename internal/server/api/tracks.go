package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/track"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
)

// maxTrackBytes holds as many positions as a JSON list may.
const maxTrackBytes = 8 << 20

func (s *Services) trackRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/tracks", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "File a past flight, to learn how its class flies", MaxBodyBytes: maxTrackBytes,
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request airspace.TrackRequest) (airspace.TrackFiled, error) {
			return s.Airspace.FileTrack(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/tracks", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the project's tracks, the latest first",
		Query:   append([]router.Parameter{{Name: "class", Description: "Only this class of vehicle."}}, pageParameters...),
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.TrackList, error) {
			return s.Airspace.Tracks(ctx, c.Caller, c.Query("class"), page)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/tracks/{id}", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show a track",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (track.Track, error) {
			return s.Airspace.Track(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/tracks/{id}/remove", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Forget a track",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, _ router.NoFields) (airspace.Removed, error) {
			return s.Airspace.RemoveTrack(ctx, c.Caller, c.IdempotencyKey, c.ID())
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/lessons", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List what the project's tracks show of each class of vehicle", Query: pageParameters,
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.LessonList, error) {
			return s.Airspace.Lessons(ctx, c.Caller, page)
		}),
	}}
}
