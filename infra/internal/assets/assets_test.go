package assets

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/model"
	"github.com/fleetline/fleetline/model/modeltest"
)

func TestADeploymentShipsOnlyAPinnedModel(t *testing.T) {
	offline := model.Options{CacheDir: t.TempDir(), Hub: model.Hub{Offline: true}, AllowHash: true}
	if found, err := FindModel(t.Context(), offline); err == nil {
		t.Errorf("with no model to be had, got %+v", found)
	}

	offline.Dir = modeltest.Dir(t)
	if _, err := FindModel(t.Context(), offline); err == nil || !strings.Contains(err.Error(), model.PinnedDigest) {
		t.Errorf("another model got %v", err)
	}

	offline.SHA256, _ = model.Digest(offline.Dir)
	pinned, _ := FindModel(t.Context(), offline)
	layer := t.TempDir()
	if _, err := writeLayer(layer, nil); err != nil {
		t.Fatal(err)
	}
	digest, err := writeLayer(layer, pinned)
	offline.Dir = filepath.Join(layer, modelFolder)
	if files, _ := os.ReadDir(offline.Dir); err != nil || digest != offline.SHA256 || len(files) != 2 {
		t.Fatalf("a model pinned on purpose got %q, %v, with the files %v", digest, err, files)
	}

	// A function finds both models in the layer, with no network.
	loaded, err := model.Load(t.Context(), offline)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := loaded.Library.Reranker(t.Context()); err != nil || loaded.Embed("hello") == nil {
		t.Errorf("the layer's models do not work: %v", err)
	}
}

func TestAuthoritiesMustBeCertificates(t *testing.T) {
	for source, want := range map[string]string{"assets.go": "no PEM certificate", "absent.pem": "database-ca"} {
		if _, err := ReadAuthorities(t.Context(), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestFunctionsLinkOnlyTheServicesThatTheyCall(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../../../functions/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var mains []string
	for line := range strings.Lines(string(output)) {
		name := filepath.Base(strings.Fields(line)[0])
		mains = append(mains, name)
		if strings.Contains(line, "service/bedrockruntime") != api.NeedsOf(router.Function(name)).Bedrock || strings.Contains(line, "service/s3 ") {
			t.Errorf("%s links S3, or is wrong about Bedrock", name)
		}
	}
	if want := slices.Sorted(slices.Values(Functions())); !slices.Equal(mains, want) {
		t.Errorf("functions/ has %v, and the deployment wants %v", mains, want)
	}
}
