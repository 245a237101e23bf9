package hosted

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/store"
)

func TestContentionIsReportedOnceAfterTheRequestThatMetIt(t *testing.T) {
	var log bytes.Buffer
	p, db := &Process{Log: slog.New(slog.NewJSONHandler(&log, nil))}, &store.DB{}
	handler := p.reportContention(db, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/contended" {
			db.Contention.Retries.Add(50)
			db.Contention.Exhausted.Add(1)
		}
	}))
	for _, path := range []string{"/calm", "/contended", "/calm"} {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, `"metrics":{"retries":50,"retries_exhausted":1}`) {
		t.Errorf("the log is %s", got)
	}
}
