package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/trust"
)

// maxSignInBytes is small because the route needs no key.
const maxSignInBytes = 16 << 10

// These routes have no function on AWS: a code lives in the memory of the one process that issued it.
func (s *Services) signInRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/sign-in/codes", Role: scope.Admin,
		Summary: "Leave keys for a browser to collect once, from a local instance",
		Handler: router.JSON(func(_ context.Context, c *router.Call, keys trust.Keyring) (trust.SignInCode, error) {
			return s.SignIns.Leave(keys)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/sign-in", Open: true, MaxBodyBytes: maxSignInBytes,
		Summary: "Collect the keys that were left under a one-time code",
		Handler: router.JSON(func(_ context.Context, c *router.Call, code trust.SignInCode) (trust.Keyring, error) {
			return s.SignIns.Collect(code)
		}),
	}}
}
