package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/trust"
)

// No function serves these: a code lives in the memory of the one process that issued it.
func signInRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/v1/sign-in/codes", Role: scope.Admin,
		Summary: "Leave keys for a browser to collect once, from a local instance",
		Handler: exchange(func(_ context.Context, c *Call, keys trust.Keyring) (trust.SignInCode, error) {
			return c.SignIns.Leave(keys)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/sign-in", Open: true, MaxBodyBytes: publicBodyBytes,
		Summary: "Collect the keys that were left under a one-time code",
		Handler: exchange(func(_ context.Context, c *Call, code trust.SignInCode) (trust.Keyring, error) {
			return c.SignIns.Collect(code)
		}),
	}}
}
