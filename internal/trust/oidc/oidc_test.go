package oidc_test

import (
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type issuer struct {
	*httptest.Server
	key ed25519.PrivateKey
}

func startIssuer(t *testing.T) issuer {
	public, private, _ := ed25519.GenerateKey(nil)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	for path, document := range map[string]any{
		"/.well-known/openid-configuration": map[string]any{
			"issuer": server.URL, "jwks_uri": server.URL + "/keys", "id_token_signing_alg_values_supported": []string{"EdDSA"},
		},
		"/keys": jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: public}}},
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(document) })
	}
	return issuer{server, private}
}

func (i issuer) token(t *testing.T, overrides map[string]any) string {
	claims := map[string]any{
		"iss": i.URL, "aud": "fleetline", "exp": time.Now().Add(time.Hour).Unix(),
		"sub": "scout", "project": "ops", "scope": "openid admin fleetline:write fleetline:read",
	}
	maps.Copy(claims, overrides)
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: i.key}, nil)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func start(t *testing.T, issuerURL string) *apptest.Instance {
	settings, err := app.AccessFromEnvironment(func(name string) string {
		return map[string]string{"FLEETLINE_OIDC_ISSUER": issuerURL, "FLEETLINE_OIDC_AUDIENCE": "fleetline"}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	return apptest.Start(t, func(parts *app.Parts) { parts.Access = settings })
}

func TestATokenBecomesACaller(t *testing.T) {
	issuer := startIssuer(t)
	fleetline := start(t, issuer.URL)
	want := scope.Caller{Tenant: "default", Project: "ops", Agent: "scout", Roles: []scope.Role{scope.Read, scope.Write}}
	for _, overrides := range []map[string]any{nil, {"scope": []string{"fleetline:read", "fleetline:write"}, "tenant": "other"}} {
		if got := apptest.Get[scope.Caller](t, fleetline.Admin.WithKey(issuer.token(t, overrides)), "/v1/me"); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
	if list := apptest.Get[trust.ProjectList](t, fleetline.Admin, "/v1/projects"); len(list.Projects) != 2 {
		t.Errorf("the token's project was not created: %+v", list)
	}
}

func TestATokenCannotEnterADeletedProjectThatHasFlown(t *testing.T) {
	issuer := startIssuer(t)
	fleetline := start(t, issuer.URL)
	holder := fleetline.Admin.WithKey(issuer.token(t, nil))
	apptest.Get[scope.Caller](t, holder, "/v1/me")
	flown := fleetline.Fill(t, "default", "ops", "quokkaberry", 1)
	apptest.Post[any](t, flown.Owner, "/v1/routes/"+flown.Route.RouteID+"/cancel", nil)
	admin := scope.Caller{Tenant: "default", Project: "default", Agent: "admin"}
	if _, err := app.NewDeleter(fleetline.Database.Admin(t)).Delete(t.Context(), admin, "ops"); err != nil {
		t.Fatal(err)
	}
	apptest.Refused(t, 409, holder, "GET", "/v1/routes", nil)
}

func TestBadTokensAreRefused(t *testing.T) {
	issuer, impostor := startIssuer(t), startIssuer(t)
	fleetline := start(t, issuer.URL)
	for name, c := range map[string]struct {
		token  string
		status int
	}{
		"another key":      {impostor.token(t, map[string]any{"iss": issuer.URL}), 401},
		"another issuer":   {issuer.token(t, map[string]any{"iss": impostor.URL}), 401},
		"another audience": {issuer.token(t, map[string]any{"aud": "mail"}), 401},
		"expired":          {issuer.token(t, map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}), 401},
		"no project":       {issuer.token(t, map[string]any{"project": nil}), 401},
		"reserved project": {issuer.token(t, map[string]any{"project": scope.VerdictProject}), 401},
		"unsigned":         {"eyJhbGciOiJub25lIn0." + strings.Split(issuer.token(t, nil), ".")[1] + ".", 401},
		"no role of ours":  {issuer.token(t, map[string]any{"scope": "read admin"}), 403},
	} {
		t.Run(name, func(t *testing.T) {
			problem := apptest.Refused(t, c.status, fleetline.Admin.WithKey(c.token), "GET", "/v1/me", nil)
			if strings.Contains(string(problem.Body), c.token) {
				t.Error("the reply repeats the token")
			}
		})
	}
}

func TestAnIssuerThatIsDownStopsOnlyTokens(t *testing.T) {
	issuer := startIssuer(t)
	issuer.Close()
	fleetline := start(t, issuer.URL)
	apptest.Refused(t, 503, fleetline.Admin.WithKey(issuer.token(t, nil)), "GET", "/v1/me", nil)
	apptest.Get[scope.Caller](t, fleetline.Admin, "/v1/me")
}

func TestAnMCPClientIsLedToTheIssuer(t *testing.T) {
	issuer := startIssuer(t)
	anonymous := start(t, issuer.URL).Admin.WithKey("")
	refusal, err := http.Post(anonymous.URL+"/mcp", "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	refusal.Body.Close()
	path, found := strings.CutPrefix(refusal.Header.Get("WWW-Authenticate"), `Bearer resource_metadata="`+anonymous.URL)
	if !found {
		t.Fatalf("got %s with %q", refusal.Status, refusal.Header.Get("WWW-Authenticate"))
	}
	metadata := apptest.Get[api.ProtectedResource](t, anonymous, strings.TrimSuffix(path, `"`))
	if metadata.Resource != anonymous.URL+"/mcp" || !reflect.DeepEqual(metadata.AuthorizationServers, []string{issuer.URL}) {
		t.Errorf("got %+v", metadata)
	}
	if scopes := metadata.ScopesSupported; !slices.Contains(scopes, "fleetline:fly") || slices.Contains(scopes, "fleetline:admin") {
		t.Errorf("a client would ask for %v", scopes)
	}
}

func TestATokenThatLacksARoleIsToldWhichScopesToAskFor(t *testing.T) {
	issuer := startIssuer(t)
	fleetline := start(t, issuer.URL)
	for _, c := range []struct{ method, path, granted, want string }{
		{"GET", "/v1/keys", "fleetline:read", `fleetline:fly fleetline:admin"`},
		{"POST", "/mcp", "openid", `fleetline:fly"`},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, fleetline.URL+c.path, nil)
		request.Header.Set("Authorization", "Bearer "+issuer.token(t, map[string]any{"scope": c.granted}))
		refusal, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		refusal.Body.Close()
		challenge := refusal.Header.Get("WWW-Authenticate")
		if refusal.StatusCode != http.StatusForbidden || !strings.HasPrefix(challenge, `Bearer error="insufficient_scope", scope="fleetline:read `) ||
			!strings.Contains(challenge, c.want+`, resource_metadata="`+fleetline.URL) {
			t.Errorf("%s: got %s with %q", c.path, refusal.Status, challenge)
		}
	}
}

func TestWithoutAnIssuerThereIsNoMetadata(t *testing.T) {
	apptest.Refused(t, 404, apptest.Start(t).Admin.WithKey(""), "GET", "/.well-known/oauth-protected-resource/mcp", nil)
}
