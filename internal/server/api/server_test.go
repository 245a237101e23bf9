package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust"
)

func jsonBody(text string) client.File {
	return client.File{MediaType: "application/json", Content: []byte(text)}
}

func TestAnIssuedKeyCarriesItsScopeAndIsStoredHashed(t *testing.T) {
	fleetline := apptest.Start(t)
	issued := apptest.Post[trust.IssuedKey](t, fleetline.Admin, "/v1/keys",
		trust.KeyRequest{Project: " ops ", Agent: "scout", Roles: []scope.Role{scope.Read}})

	me := apptest.Get[scope.Caller](t, fleetline.Admin.WithKey(issued.Key), "/v1/me")
	if me.Tenant != "default" || me.Project != "ops" || me.Agent != "scout" || len(me.Roles) != 1 {
		t.Errorf("the key belongs to %+v", me)
	}
	stored := dbtest.Value[string](t, fleetline.Database.Admin(t), `SELECT string_agg(k::text, '') FROM api_keys k`)
	if strings.Contains(stored, issued.Key) {
		t.Error("the key's secret is in the database")
	}
}

func TestRefusalsAreProblemsThatNameTheCause(t *testing.T) {
	fleetline := apptest.Start(t)
	admin, reader := fleetline.Admin, fleetline.Agent(t, "ops", "reader", scope.Read)
	for _, c := range []struct {
		caller       client.Client
		method, path string
		body         any
		status       int
		code, detail string
	}{
		{admin.WithKey(""), "POST", "/v1/keys", nil, 401, "missing_key", "Bearer"},
		{admin.WithKey("flk_wrong"), "POST", "/v1/keys", nil, 401, "invalid_key", "not valid"},
		{reader, "POST", "/v1/keys", nil, 403, "missing_role", "admin"},
		{admin, "POST", "/v1/keys", jsonBody(`{"project":`), 400, "malformed_json", "project"},
		{admin, "POST", "/v1/keys", jsonBody(`{"projekt":"a"}`), 422, "invalid_input", "projekt"},
		{admin, "POST", "/v1/keys", jsonBody(`{"project":"a","agent":"b","roles":["root"]}`), 422, "invalid_input", "roles"},
		{admin, "POST", "/v1/keys", jsonBody(`{"project":"_verdicts","agent":"b","roles":["write"]}`), 422, "invalid_input", "project"},
		{admin, "POST", "/v1/keys", jsonBody(strings.Repeat(" ", 1<<20+1)), 413, "body_too_large", "1048576"},
		{admin, "GET", "/v1/me?x=%00", nil, 400, "malformed_url", "NUL"},
		{admin, "GET", "/v1/nowhere", nil, 404, "no_such_route", "openapi"},
		{admin, "DELETE", "/v1/me", nil, 405, "method_not_allowed", "GET"},
	} {
		problem := apptest.Refused(t, c.status, c.caller, c.method, c.path, c.body)
		if problem.Code != c.code || !strings.Contains(problem.Detail, c.detail) {
			t.Errorf("%s %s: got %s, want %s naming %q", c.method, c.path, problem.Body, c.code, c.detail)
		}
	}
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	document := apptest.Get[struct {
		Paths map[string]map[string]struct {
			Summary string `json:"summary"`
		} `json:"paths"`
	}](t, apptest.Start(t).Admin.WithKey(""), "/openapi.json")
	for _, route := range demo.RouteTable() {
		if document.Paths[route.Path][strings.ToLower(route.Method)].Summary == "" {
			t.Errorf("%s is not described", route.Pattern())
		}
		// These need a process that stays up. On AWS, the WebSocket API takes the stream's place.
		localOnly := route.Path == api.StreamPath || strings.HasPrefix(route.Path, "/v1/sign-in")
		if (route.Function == "") != localOnly {
			t.Errorf("%s has the function %q on AWS", route.Pattern(), route.Function)
		}
	}
}

func TestAnUnmigratedDatabaseIsUnavailable(t *testing.T) {
	fleetline := apptest.Start(t)
	apptest.Get[api.Readiness](t, fleetline.Admin, "/healthz")
	dbtest.Exec(t, fleetline.Database.Admin(t), `DELETE FROM schema_migrations WHERE version = 1`)
	apptest.Refused(t, http.StatusServiceUnavailable, fleetline.Admin, "GET", "/healthz", nil)
}
