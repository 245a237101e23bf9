package api_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestWebPagesAreKeptOut(t *testing.T) {
	fleetline := apptest.Start(t, func(parts *app.Parts) {
		parts.Access = app.AccessSettings{CheckHost: true, PublicURL: "https://fleet.example", CORSOrigins: []string{"https://ops.example"}}
	})
	handler := fleetline.Services.Handler(fleetline.Services.Routes)
	for _, c := range []struct {
		method, host, origin string
		status               int
		allowOrigin          string
	}{
		{"GET", "127.0.0.1:8088", "", 200, ""},
		{"GET", "[::1]:8088", "http://[::1]:8088", 200, ""},
		{"GET", "localhost:8088", "http://localhost:8088", 200, ""},
		{"GET", "fleet.example", "https://fleet.example", 200, ""},
		{"GET", "localhost:8088", "https://ops.example", 200, "https://ops.example"},
		{"OPTIONS", "localhost:8088", "https://ops.example", 204, "https://ops.example"},
		{"GET", "rebound.example:8088", "http://rebound.example:8088", 403, ""},
		{"GET", "localhost.rebound.example", "", 403, ""},
		{"GET", "localhost:8088", "http://localhost:3000", 403, ""},
		{"GET", "localhost:8088", "null", 403, ""},
		{"OPTIONS", "localhost:8088", "https://ops.example.org", 403, ""},
	} {
		request, reply := httptest.NewRequest(c.method, "/v1/me", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		request.Header.Set("Authorization", "Bearer "+fleetline.Admin.Key)
		handler.ServeHTTP(reply, request)
		if reply.Code != c.status || reply.Header().Get("Access-Control-Allow-Origin") != c.allowOrigin {
			t.Errorf("%+v: got %d with %v", c, reply.Code, reply.Header())
		}
	}
}

func TestARateLimitHoldsEachAgentAlone(t *testing.T) {
	fleetline := apptest.Start(t, func(parts *app.Parts) { parts.Access.RequestsPerSecond = 0.001 })
	greedy := fleetline.Agent(t, "ops", "greedy")
	apptest.Get[scope.Caller](t, greedy, "/v1/me")
	if problem := apptest.Refused(t, 429, greedy, "GET", "/v1/me", nil); !strings.Contains(problem.Detail, "try again in") {
		t.Errorf("got %s", problem.Body)
	}
	apptest.Refused(t, 429, fleetline.Agent(t, "ops", "greedy"), "GET", "/v1/me", nil)
	apptest.Get[scope.Caller](t, fleetline.Agent(t, "ops", "patient"), "/v1/me")
}

func TestBadAccessSettingsAreNamed(t *testing.T) {
	for _, environment := range []map[string]string{
		{"FLEETLINE_CORS_ORIGINS": "*"},
		{"FLEETLINE_PUBLIC_URL": "https://fleet.example/api"},
		{"FLEETLINE_REQUESTS_PER_SECOND": "NaN"},
		{"FLEETLINE_OIDC_ISSUER": "https://login.example"},
		{"FLEETLINE_OIDC_TENANT": "My Fleet"},
		{"FLEETLINE_OIDC_ISSUER": "http://login.example", "FLEETLINE_OIDC_AUDIENCE": "fleetline"},
	} {
		_, err := app.AccessFromEnvironment(func(name string) string { return environment[name] })
		if err == nil || !strings.Contains(err.Error(), "FLEETLINE_") {
			t.Errorf("%v gave %v", environment, err)
		}
	}
}
