package secrets

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// holding returns a manager whose every secret has the value, and which is refused while that is empty.
func holding(t *testing.T, value *atomic.Value) Manager {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if value.Load() == "" {
			w.WriteHeader(http.StatusForbidden)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"SecretString": value.Load()})
	}))
	t.Cleanup(server.Close)
	return New(aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL}, slog.New(slog.DiscardHandler))
}

func TestAPasswordFollowsItsSecretAndOutlastsAnOutage(t *testing.T) {
	var value atomic.Value
	value.Store(`{"username": "runtime", "password": "first", "port": 5432}`)
	login, password, err := holding(t, &value).WatchLogin(t.Context(), "login")
	if err != nil || login != (Login{"runtime", "first"}) {
		t.Fatalf("got %v, %v", login, err)
	}
	for _, next := range []string{`{"username": "runtime", "password": "second"}`, "", "not JSON"} {
		if value.Store(next); password(t.Context()) != "second" {
			t.Errorf("with the secret %q, the password is %q", next, password(t.Context()))
		}
	}
}

func TestAMalformedLoginIsNotQuoted(t *testing.T) {
	var value atomic.Value
	value.Store(`{"username": "runtime", "password": hunter2}`)
	if _, err := holding(t, &value).Login(t.Context(), "login"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
}
