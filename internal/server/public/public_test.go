package public_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/run/publicpage"
	"github.com/fleetline/fleetline/internal/server/public"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func setPublication(t *testing.T, admin client.Client, method, project string) {
	if _, err := admin.Send(t.Context(), method, "/v1/projects/"+project+"/publication", nil); err != nil {
		t.Fatal(err)
	}
}

func startPublic(t *testing.T, fleetline *apptest.Instance, identity grants.Identity) (*publicpage.Page, error) {
	page, err := publicpage.Open(t.Context(), publicpage.Parts{
		DatabaseURL: fleetline.Database.URL(identity), Embedder: fleetline.Parts.Embedder, Log: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		t.Cleanup(page.DB.Close)
	}
	return page, err
}

// visitor makes requests, each from a new address unless it is given one.
type visitor struct {
	page    http.Handler
	address string
	visits  int
}

func (v *visitor) send(method, path, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	if v.visits++; v.address != "" {
		request.RemoteAddr = fmt.Sprintf(v.address, v.visits)
	} else {
		request.RemoteAddr = fmt.Sprintf("192.0.2.%d:1", v.visits)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	v.page.ServeHTTP(reply, request)
	return reply
}

func TestThePublicSeesOnlyWhatIsPublished(t *testing.T) {
	fleetline := apptest.Start(t)
	fleetline.StartFeed(t)
	shown := fleetline.Fill(t, scope.DemoTenant, "demo", "marigold", 1)
	hidden := fleetline.Fill(t, scope.DemoTenant, "backstage", "quokkaberry", 2)
	fleetline.Fill(t, scope.DefaultTenant, "demo", "quokkaberry", 3)
	setPublication(t, shown.Owner, http.MethodPut, "demo")
	fleetline.AwaitFeed(t)
	page, err := startPublic(t, fleetline, grants.Publication)
	if err != nil {
		t.Fatal(err)
	}
	v := &visitor{page: page}
	secrets := []string{"quokkaberry", "whispered", hidden.Route.RouteID, "backstage"}
	expectNoSecret := func(where, text string) {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s shows %q: %s", where, secret, text)
			}
		}
	}

	receipt := "/api/receipts/" + shown.Route.ReceiptID
	for path, want := range map[string]string{
		"/": "<html", "/healthz": "ready", "/api/status": `"vector_index_enabled":true`, "/api/jwks": "Ed25519", "/api/policy": "maneuvers",
		"/api/scenario": "invented", "/api/regions": "regions", "/api/events": "route.committed",
		"/api/world": "marigold", "/api/world?as_of=" + shown.Route.ReceiptID: "marigold", "/api/routes/" + shown.Route.RouteID: "marigold",
		receipt: `"archived":true`, receipt + "/separation": "samples",
	} {
		reply := v.send("GET", path, "")
		if expectNoSecret(path, reply.Body.String()); reply.Code != 200 || !strings.Contains(reply.Body.String(), want) {
			t.Errorf("%s gave %d without %q: %.300s", path, reply.Code, want, reply.Body)
		}
	}
	apptest.Post[wire.Raw](t, hidden.Owner, "/v1/zones", wire.Raw(`{"zones": [{"identifier": "quokkaberry", "restriction": "PROHIBITED",
		"layers": [{"circle": {"center": {"lat": 1, "lon": 10}, "radius_m": 100}}]}]}`))
	barred := v.send("GET", "/api/routes/"+shown.Route.RouteID, "").Body.String()
	if expectNoSecret("a barred route", barred); !strings.Contains(barred, `"barred_by":[{"rule":"geozones"`) {
		t.Errorf("a route under an unpublished zone reads as %.300s", barred)
	}
	for _, path := range []string{"/api/routes/" + hidden.Route.RouteID, "/api/receipts/" + hidden.Route.ReceiptID} {
		if reply := v.send("GET", path, ""); reply.Code != 404 {
			t.Errorf("%s gave %d", path, reply.Code)
		}
	}
	search := func(category string) (result public.Result) {
		reply := v.send("POST", "/api/recall", `{"query":"launch codeword","category":"`+category+`"}`)
		if expectNoSecret("a search", reply.Body.String()); reply.Code != 200 || wire.Unmarshal(reply.Body.Bytes(), &result) != nil {
			t.Fatalf("a search gave %d: %s", reply.Code, reply.Body)
		}
		return result
	}
	if all := search("all"); len(all.Data.Hits) != 3 || len(all.Conflicts) != 1 || len(search("document").Data.Hits) != 1 || len(search("claim").Data.Hits) != 2 {
		t.Fatalf("a search found %+v", all)
	}
	found := search("claim")
	for _, member := range found.Conflicts[0].Members {
		if len(member.Support) != 1 || !found.Demo {
			t.Errorf("a conflict of the demo came with the evidence %+v, and demo = %v", member.Support, found.Demo)
		}
	}

	// The limit is the database's own, so it holds for any query that the login could send.
	login := fleetline.Database.As(t, grants.Publication)
	for _, view := range grants.PublishedViews() {
		expectNoSecret(view.Table, dbtest.Value[string](t, login, `SELECT coalesce(string_agg(t::text, ''), '') FROM `+view.Table+` t`))
	}
	setPublication(t, shown.Owner, http.MethodDelete, "demo")
	for _, view := range grants.PublishedViews() {
		if rows := dbtest.Value[int64](t, login, `SELECT count(*) FROM `+view.Table); rows != 0 {
			t.Errorf("with nothing published, %s has %d rows", view.Table, rows)
		}
	}
}

func TestThePublicPageWarnsOfAnUnpublishedProject(t *testing.T) {
	fleetline := apptest.Start(t)
	for method, wantWarning := range map[string]bool{http.MethodPut: false, http.MethodDelete: true} {
		setPublication(t, fleetline.Admin, method, "default")
		var log strings.Builder
		page, err := publicpage.Open(t.Context(), publicpage.Parts{
			DatabaseURL: fleetline.Database.URL(grants.Publication), Project: "default/default",
			Embedder: fleetline.Parts.Embedder, Log: slog.New(slog.NewTextHandler(&log, nil)),
		})
		if err != nil {
			t.Fatal(err)
		}
		page.DB.Close()
		if strings.Contains(log.String(), "projects publish") != wantWarning {
			t.Errorf("after %s, the log is %q", method, log.String())
		}
	}
}

func TestThePublicRoutesAreBounded(t *testing.T) {
	page, err := startPublic(t, apptest.Start(t), grants.Publication)
	if err != nil {
		t.Fatal(err)
	}
	v := &visitor{page: page}
	for _, route := range demo.RouteTable() {
		if strings.HasPrefix(route.Path, "/v1") || route.Path == "/mcp" {
			if reply := v.send(route.Method, route.Path, "{}"); reply.Code != 404 {
				t.Errorf("%s gave %d", route.Pattern(), reply.Code)
			}
		}
	}
	for body, status := range map[string]int{
		`{"query":`:                400,
		`{"query":" "}`:            422,
		`{"query":"a","limit":21}`: 422,
		`{"query":"a","scope":{"project":"other"}}`:       422,
		`{"query":"a","category":"code","source":"mail"}`: 422,
		`{"query":"` + strings.Repeat("é", 2001) + `"}`:   422,
		`{"query":"` + strings.Repeat("a", 16<<10) + `"}`: 413,
		``: 415,
	} {
		if reply := v.send("POST", "/api/recall", body); reply.Code != status || !strings.Contains(reply.Body.String(), `"error":"`) {
			t.Errorf("%.40s gave %d, want %d: %s", body, reply.Code, status, reply.Body)
		}
	}
	if reply := v.send("POST", "/api/world", "{}"); reply.Code != 405 {
		t.Errorf("writing to the sky gave %d", reply.Code)
	}

	greedy := &visitor{page: page, address: "[2001:db8::%x]:1"}
	reply := greedy.send("POST", "/api/recall", "{")
	for reply.Code != 429 && greedy.visits < 20 {
		reply = greedy.send("POST", "/api/recall", "{")
	}
	if reply.Code != 429 || greedy.visits < 7 || reply.Header().Get("Retry-After") == "" {
		t.Errorf("request %d gave %d with %v", greedy.visits, reply.Code, reply.Header())
	}
	if reply := v.send("POST", "/api/recall", `{"query":"a"}`); reply.Code != 200 {
		t.Errorf("another visitor got %d: %s", reply.Code, reply.Body)
	}
}

func TestThePublicPageHoldsOnlyItsOwnLogin(t *testing.T) {
	fleetline := apptest.Start(t)
	if _, err := startPublic(t, fleetline, grants.Audit); err == nil || !strings.Contains(err.Error(), "publication login") {
		t.Errorf("starting as the audit login gave %v", err)
	}
	own := []string{"PAGER=less", "FLEETLINE_PUBLICATION_DATABASE_URL=x", "FLEETLINE_DATA_DIR=x"}
	if err := publicpage.RefuseOtherDatabaseSettings(own); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"FLEETLINE_DATABASE_URL", "FLEETLINE_TEST_DATABASE_URL", "DATABASE_URL", "PGPASSWORD", "PGOPTIONS"} {
		err := publicpage.RefuseOtherDatabaseSettings(append(own, name+"=hunter2"))
		if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", name, err)
		}
	}

	page, err := startPublic(t, fleetline, grants.Publication)
	if err != nil {
		t.Fatal(err)
	}
	v := &visitor{page: page}
	for _, change := range []string{`SET search_path = public`, `SET application_name = other`} {
		dbtest.Exec(t, page.DB, change)
		if reused, next := v.send("GET", "/api/jwks", "").Code, v.send("GET", "/api/jwks", "").Code; reused != 503 || next != 200 {
			t.Errorf("after %s, the reused connection gave %d and a new one %d", change, reused, next)
		}
	}
}
