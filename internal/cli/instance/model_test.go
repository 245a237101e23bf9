package instance_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/cli/clitest"
	"github.com/fleetline/fleetline/model"
	"github.com/fleetline/fleetline/model/modeltest"
)

func TestModelsAreFetchedAndExported(t *testing.T) {
	operator, tiny := clitest.Start(t), modeltest.Dir(t)
	digest := strings.TrimSpace(operator.Says("", "model-digest", tiny))
	hub := httptest.NewServer(http.StripPrefix("/test/tiny/resolve/main", http.FileServer(http.Dir(tiny))))
	defer hub.Close()
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "XDG_CACHE_HOME": t.TempDir(), "HF_ENDPOINT": hub.URL, "HF_HUB_OFFLINE": "",
		"FLEETLINE_MODEL": "", "FLEETLINE_MODEL_DIR": "", "FLEETLINE_MODEL_SHA256": "", "FLEETLINE_RERANKER_DIR": "",
	} {
		t.Setenv(name, value)
	}

	operator.Says("FLEETLINE_MODEL=test/tiny", "model", "fetch", "test/tiny")
	operator.Refuses(model.PinnedName, "model", "fetch")
	operator.Refuses(model.RerankerName, "model", "fetch", "--reranker")

	t.Setenv("FLEETLINE_MODEL", "test/tiny")
	t.Setenv("FLEETLINE_RERANKER_DIR", filepath.Join(tiny, model.RerankerFolder))
	exported := filepath.Join(t.TempDir(), "my models")
	operator.Says("test/tiny@sha256:"+digest, "model", "export", exported)
	operator.Says(digest, "model-digest", exported)
	operator.Refuses("is not empty", "model", "export", exported)
	if _, err := model.NewLibrary(model.Options{Dir: exported}).Reranker(t.Context()); err != nil {
		t.Errorf("the exported reranker: %v", err)
	}
}
