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

// testManifest pins one fixture by digest and another file by file, like the real manifest.
func testManifest() []pin {
	second := pin{name: "test/f16", revision: "r2", fileSHA256: map[string]string{}}
	for _, name := range BundleFiles() {
		second.fileSHA256[name] = must(fileSHA256("testdata/f16/" + name))
	}
	return []pin{{name: "test/f32", revision: "r1", digest: must(Digest("testdata/f32"))}, second}
}

// serveFixture answers /test/FIXTURE/resolve/REVISION/FILE.
func serveFixture(w http.ResponseWriter, r *http.Request) {
	http.ServeFile(w, r, filepath.Join("testdata", strings.Split(r.URL.Path, "/")[2], path.Base(r.URL.Path)))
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
	return options.cache(testManifest()).load(ctx, options)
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
		{"serves the first", serveFixture, "test/f32@sha256:" + must(Digest("testdata/f32")), ""},
		{"serves only main", except("/r1/", status(404)), "test/f32@", ""},
		{"refuses the first", except("f32", status(403)), "test/f16@", "did not serve test/f32"},
		{"alters the first", except("f32/resolve/r1/model", junk), "test/f16@", "did not serve test/f32"},
		{"alters both", except(tokenizerName, junk), HashIdentity, "the SHA-256 of tokenizer.json"},
		{"refuses both", status(403), HashIdentity, "403 Forbidden"},
		{"has a passing fault", except("f32", status(503)), HashIdentity, "503"},
		{"hangs up", except(tableName, cutShort), HashIdentity, "unexpected EOF"},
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

func TestRivalsDownloadOnce(t *testing.T) {
	var requests atomic.Int32
	options := Options{CacheDir: t.TempDir(), Hub: hubAt(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serveFixture(w, r)
	})}
	var rivals sync.WaitGroup
	for range 4 {
		rivals.Go(func() { wantModel(t, options, "test/f32@", "") })
	}
	rivals.Wait()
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
	if !strings.Contains(progress.String(), tableName) {
		t.Errorf("the progress was %q", progress.String())
	}
	environment["HF_HUB_OFFLINE"] = "true"
	wantModel(t, options(), "test/f32@", "")
}

func TestOnlyFetchReplacesTheSecondChoice(t *testing.T) {
	options := Options{CacheDir: t.TempDir(), Hub: hubAt(t, except("f32", status(404)))}
	wantModel(t, options, "test/f16@", "model fetch")
	options.Hub = hubAt(t, serveFixture)
	wantModel(t, options, "test/f16@", "model fetch")
	must(options.cache(testManifest()).fetch(t.Context()))
	wantModel(t, options, "test/f32@", "")
}

func TestADamagedDownloadIsFetchedAgain(t *testing.T) {
	options := Options{CacheDir: t.TempDir(), Hub: hubAt(t, serveFixture)}
	bundle := must(options.cache(testManifest()).fetch(t.Context()))
	write(t, filepath.Join(bundle.Dir, tableName), []byte("damaged"))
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
		"no model could be downloaded":       {},
	}
	for want, options := range cases {
		options.CacheDir, options.Hub = t.TempDir(), hubAt(t, status(403))
		_, err := load(t.Context(), options)
		wantError(t, err, want)
	}
}
