package model

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// testPins pins one fixture by digest and another file by file, like the real list.
func testPins() pinList {
	second := pin{name: "test/f16", revision: "r2", fileSHA256: map[string]string{}}
	for _, name := range bundleFiles {
		second.fileSHA256[name] = must(fileSHA256("testdata/f16/" + name))
	}
	return pinList{{name: "test/f32", revision: "r1", digest: must(Digest("testdata/f32"))}, second}
}

// serveFixture answers /test/FIXTURE/resolve/REVISION/FILE, and serves the tiny reranker under the real one's name.
func serveFixture(w http.ResponseWriter, r *http.Request) {
	parts := strings.SplitN(r.URL.Path, "/", 6)
	dir := filepath.Join("testdata", parts[2])
	if parts[2] == path.Base(RerankerName) {
		dir = filepath.Join(tinyDir, RerankerFolder)
	}
	http.ServeFile(w, r, filepath.Join(dir, parts[5]))
}

// except serves the fixtures, but gives paths that contain part to handler.
func except(part string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, part) {
			handler(w, r)
		} else {
			serveFixture(w, r)
		}
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func hubAt(t *testing.T, handler http.HandlerFunc) Hub {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Hub{Endpoint: server.URL}
}

func load(ctx context.Context, options Options) (Loaded, error) {
	options.pins = testPins()
	return Load(ctx, options)
}

func wantModel(t *testing.T, options Options, identityPrefix, notice string) {
	t.Helper()
	loaded, err := load(t.Context(), options)
	if err != nil {
		t.Error(err)
		return
	}
	if !strings.HasPrefix(loaded.Identity(), identityPrefix) || loaded.Embed("hello") == nil {
		t.Errorf("got %s, want a working %s", loaded.Identity(), identityPrefix)
	}
	if !strings.Contains(loaded.Notice, notice) || notice == "" && loaded.Notice != "" {
		t.Errorf("got the notice %q, want %q", loaded.Notice, notice)
	}
}

func TestLoadChoosesByWhatTheHubDoes(t *testing.T) {
	junk := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }
	cutShort := func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") }
	cases := []struct {
		name             string
		hub              http.HandlerFunc
		identity, notice string
	}{
		{"serves the model", serveFixture, "test/f32@sha256:" + must(Digest("testdata/f32")), ""},
		{"serves only main", except("/r1/", status(404)), "test/f32@", ""},
		{"alters the model", except(tokenizerName, junk), HashIdentity, "not the pinned bytes"},
		{"refuses", status(403), HashIdentity, "403 Forbidden"},
		{"has a passing fault", except("f32", status(503)), HashIdentity, "503"},
		{"hangs up", except(weightsName, cutShort), HashIdentity, "unexpected EOF"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			options := Options{CacheDir: t.TempDir(), Hub: hubAt(t, c.hub), AllowHash: true}
			wantModel(t, options, c.identity, c.notice)
			if left := must(filepath.Glob(options.CacheDir + "/*.partial")); len(left) > 0 {
				t.Errorf("left behind %v", left)
			}
		})
	}
}

func TestASilentHubIsGivenUp(t *testing.T) {
	hub := hubAt(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	hub.stallTimeout = 20 * time.Millisecond
	wantModel(t, Options{CacheDir: t.TempDir(), Hub: hub, AllowHash: true}, HashIdentity, "sent nothing")
}

func TestParallelStartsDownloadOnce(t *testing.T) {
	var requests atomic.Int32
	options := Options{CacheDir: t.TempDir(), Hub: hubAt(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serveFixture(w, r)
	})}
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() { wantModel(t, options, "test/f32@", "") })
	}
	starts.Wait()
	if got := requests.Load(); got != 3 {
		t.Errorf("three files took %d requests", got)
	}
}

func TestHubVariablesAreHonoured(t *testing.T) {
	hub := hubAt(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hf_test" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		serveFixture(w, r)
	})
	environment := map[string]string{"HF_ENDPOINT": hub.Endpoint + "/", "HF_TOKEN": "hf_test", "HF_HUB_OFFLINE": "1"}
	var progress bytes.Buffer
	cacheDir := t.TempDir()
	options := func() Options {
		o := OptionsFromEnvironment(func(name string) string { return environment[name] })
		o.CacheDir, o.Progress, o.AllowHash = cacheDir, &progress, true
		return o
	}
	wantModel(t, options(), HashIdentity, "HF_HUB_OFFLINE")
	environment["HF_HUB_OFFLINE"] = "0"
	wantModel(t, options(), "test/f32@", "")
	if !strings.Contains(progress.String(), "Downloading test/f32") {
		t.Errorf("the progress was %q", progress.String())
	}
	environment["HF_HUB_OFFLINE"] = "true"
	wantModel(t, options(), "test/f32@", "")
}

func TestAnEarlierDownloadServesUntilTheDefaultCanBeHad(t *testing.T) {
	options := Options{Name: "test/f16", CacheDir: t.TempDir(), Hub: hubAt(t, except("f32", status(503))), AllowHash: true}
	wantModel(t, options, "test/f16@", "")
	options.Name = ""
	wantModel(t, options, "test/f16@", "model fetch")
	options.Hub = hubAt(t, serveFixture)
	wantModel(t, options, "test/f32@", "")

	// A digest that was set for the earlier model goes on choosing it.
	options.SHA256 = must(Digest("testdata/f16"))
	wantModel(t, options, "test/f16@", "")
}

func TestAnyModelOnTheHubWorksByName(t *testing.T) {
	for _, fixture := range []string{"cased-cls", "i8-mapped"} {
		options := Options{Name: "test/" + fixture, CacheDir: t.TempDir(), Hub: hubAt(t, serveFixture)}
		identity := options.Name + "@sha256:" + must(Digest("testdata/"+fixture))
		wantModel(t, options, identity, "")
		options.Hub = Hub{Offline: true}
		wantModel(t, options, identity, "")
	}
}

func TestABadModelOnTheHubIsNotKept(t *testing.T) {
	reply := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }
	}
	for want, hub := range map[string]http.HandlerFunc{
		`the architecture "mpnet"`:  except("main/"+configName, reply(`{"model_type": "mpnet"}`)),
		"not a safetensors file":    except(weightsName, reply("<html>Sign in to the proxy</html>")),
		`its model is "BPE"`:        except(tokenizerName, reply(`{"model": {"type": "BPE", "vocab": {}}}`)),
		poolingName + ": the hub":   except(poolingName, status(503)),
		poolingName + " is missing": except(poolingName, status(404)),
	} {
		options := Options{Name: "test/unigram-max", CacheDir: t.TempDir(), Hub: hubAt(t, hub), AllowHash: true}
		_, err := load(t.Context(), options)
		wantError(t, err, want)
		options.Hub = hubAt(t, serveFixture)
		wantModel(t, options, "test/unigram-max@", "")
	}
}

func TestAKilledDownloadLeavesNothingThatIsUsed(t *testing.T) {
	options := Options{Name: "test/unigram-max", CacheDir: t.TempDir(), Hub: hubAt(t, except(promptsName, status(404)))}
	partial := filepath.Join(options.CacheDir, "test--unigram-max@main"+partialSuffix)
	if err := os.CopyFS(partial, os.DirFS(tinyDir)); err != nil {
		t.Fatal(err)
	}
	if bundle := must(Fetch(t.Context(), options)); exists(filepath.Join(bundle.Dir, promptsName)) || exists(partial) {
		t.Error("files of the earlier download remain")
	}
}

func TestADamagedDownloadIsFetchedAgain(t *testing.T) {
	options := Options{CacheDir: t.TempDir(), Hub: hubAt(t, serveFixture), pins: testPins()}
	bundle := must(Fetch(t.Context(), options))
	write(t, filepath.Join(bundle.Dir, weightsName), []byte("damaged"))
	wantModel(t, options, bundle.Identity(), "")
}

func TestAFolderIsNamedByItsContents(t *testing.T) {
	for fixture, name := range map[string]string{"f32": "test/f32", "f16": "test/f16", "i8-mapped": localName} {
		dir := copyBundle(t, fixture)
		digest := must(Digest(dir))
		wantModel(t, Options{Dir: dir, SHA256: strings.ToUpper(digest), CacheDir: t.TempDir()}, name+"@sha256:"+digest, "")
	}
}

func TestTheHashEmbedderNeverHidesAChoice(t *testing.T) {
	other := strings.Repeat("0", 64)
	cases := map[string]Options{
		"FLEETLINE_MODEL_SHA256 is " + other: {Dir: "testdata/f32", SHA256: other, AllowHash: true},
		"FLEETLINE_MODEL_DIR":                {Dir: os.DevNull, AllowHash: true},
		"403":                                {SHA256: other, AllowHash: true},
		"is not available":                   {},
		"is not the name of a model":         {Name: "../etc", AllowHash: true},
		"test/f16: download":                 {Name: "test/f16", AllowHash: true},
	}
	for want, options := range cases {
		options.CacheDir, options.Hub = t.TempDir(), hubAt(t, status(403))
		_, err := load(t.Context(), options)
		wantError(t, err, want)
	}
}

// Projects have recorded this identity, and users have the download in this folder.
func TestTheFormerDefaultKeepsItsIdentityAndItsPlace(t *testing.T) {
	potion, found := pins.withDigest("2b0a528493d642b36bbc193c74bf657cf8034e0e995f205cc04b315174e05fa1")
	if got := (cache{}).dirOf(potion); !found || got != "minishlab--potion-retrieval-32M@6fc8051fab2a1e0ee76689cf08c853792ac285e7" {
		t.Errorf("got %q", got)
	}
}
