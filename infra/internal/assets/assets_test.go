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
)

const smallModel = "../../../model/testdata/f32"

func TestADeploymentShipsOnlyAPinnedModel(t *testing.T) {
	offline := model.Options{CacheDir: t.TempDir(), Hub: model.Hub{Offline: true}, AllowHash: true}
	if found, err := FindModel(t.Context(), offline); err == nil {
		t.Errorf("with no model to be had, got %+v", found)
	}

	offline.Dir = smallModel
	unpinned, _ := FindModel(t.Context(), offline)
	if _, err := writeLayer(t.TempDir(), unpinned); err == nil || !strings.Contains(err.Error(), model.PinnedDigest) {
		t.Errorf("another model got %v", err)
	}

	offline.SHA256, _ = model.Digest(smallModel)
	pinned, _ := FindModel(t.Context(), offline)
	layer := t.TempDir()
	if _, err := writeLayer(layer, nil); err != nil {
		t.Fatal(err)
	}
	digest, err := writeLayer(layer, pinned)
	files, _ := os.ReadDir(filepath.Join(layer, modelFolder))
	if err != nil || digest != offline.SHA256 || len(files) != len(model.BundleFiles()) {
		t.Errorf("a model pinned on purpose got %q, %v, with the files %v", digest, err, files)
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
