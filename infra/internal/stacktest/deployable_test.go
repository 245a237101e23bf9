package stacktest

import (
	"debug/elf"
	"encoding/json"
	"encoding/pem"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/infra/internal/assets"
	"github.com/fleetline/fleetline/infra/internal/settings"
	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/model"
)

// runAsTheCLIWould runs cdk.json's app on the real default model. Only Aurora's authorities, which it would download, are given.
func runAsTheCLIWould(t *testing.T) *assembly {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	authorities, dir := filepath.Join(t.TempDir(), "authorities.pem"), t.TempDir()
	if err := os.WriteFile(authorities, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	var config struct {
		App     string
		Context map[string]any
	}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(moduleRoot, "cdk.json")))(t), &config); err != nil {
		t.Fatal(err)
	}
	config.Context["env"], config.Context["database-ca"] = "dev", authorities

	app := exec.CommandContext(t.Context(), "sh", "-c", config.App)
	app.Dir = moduleRoot
	app.Env = append(os.Environ(), "CDK_OUTDIR="+dir, "CDK_CONTEXT_JSON="+string(must(json.Marshal(config.Context))(t)), "CDK_DEFAULT_REGION=eu-west-1",
		"FLEETLINE_MODEL=", "FLEETLINE_MODEL_DIR=", "FLEETLINE_MODEL_SHA256=", "FLEETLINE_RERANKER_DIR=")
	if output, err := app.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return must(readAssembly(dir, must(settings.Read(config.Context, "eu-west-1"))(t)))(t)
}

func TestWhatCdkDeployWouldUploadFitsLambdaAndHoldsTheModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the default model, and builds every program for arm64")
	}
	t.Parallel()
	a := runAsTheCLIWould(t)
	wantSame(t, "complaints", a.complaints(t), nil)

	layer, largestBytes := a.named("Service/Model").asset(), int64(0)
	for name, program := range a.programs() {
		if name == assets.Consumer {
			continue
		}
		sizeBytes := folderBytes(t, program.asset())
		if program.values.at("Layers") != nil {
			sizeBytes += folderBytes(t, layer)
		}
		largestBytes = max(largestBytes, sizeBytes)
		executable := must(elf.Open(filepath.Join(program.asset(), "bootstrap")))(t)
		if executable.Machine != elf.EM_AARCH64 || executable.Section(".interp") != nil {
			t.Errorf("%s is built for %s, or is not static", name, executable.Machine)
		}
		executable.Close()
		if authorities := must(os.ReadFile(filepath.Join(program.asset(), assets.AuthoritiesFile)))(t); len(authorities) == 0 {
			t.Errorf("%s cannot verify the database", name)
		}
	}
	t.Logf("the layer has %d MiB, and the largest function with it %d", folderBytes(t, layer)>>20, largestBytes>>20)
	if largestBytes > 250<<20 {
		t.Errorf("a function and its layer hold %d bytes", largestBytes)
	}

	variables := a.programs()["recall"].variables
	loaded := must(model.Load(t.Context(), model.Options{
		Dir: strings.Replace(variables[env.ModelDir], "/opt", layer, 1), SHA256: variables[env.ModelSHA256],
		CacheDir: t.TempDir(), Hub: model.Hub{Offline: true},
	}))(t)
	if _, err := loaded.Library.Reranker(t.Context()); err != nil || variables[env.ModelSHA256] != model.PinnedDigest || model.ComparerOf(loaded.Embedder) == nil {
		t.Errorf("the layer does not hold the default model, its comparer and the reranker: %s, %v", variables[env.ModelSHA256], err)
	}
}

func folderBytes(t *testing.T, dir string) (total int64) {
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return total
}
