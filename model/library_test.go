package model

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetline/fleetline/model/modeltest"
)

func TestAProjectFindsItsModelByIdentity(t *testing.T) {
	folder := modeltest.Dir(t)
	options := Options{Dir: folder, CacheDir: t.TempDir(), Hub: hubAt(t, serveFixture), pins: testPins()}
	earlier := must(Load(t.Context(), options))

	options.Dir = ""
	library := must(Load(t.Context(), options)).Library
	for identity, want := range map[string]Embedder{
		HashIdentity:       NewHashEmbedder(),
		earlier.Identity(): earlier,
		"test/f16@sha256:" + must(Digest("testdata/f16")):                 must(Load(t.Context(), inFolder(t, "testdata/f16"))),
		"test/unigram-max@sha256:" + must(Digest("testdata/unigram-max")): must(Load(t.Context(), inFolder(t, "testdata/unigram-max"))),
	} {
		got, err := library.Embedder(t.Context(), identity)
		if err != nil || got.Identity() != identity || !slices.Equal(got.Embed("hello"), want.Embed("hello")) {
			t.Errorf("%s: got %v, %v", identity, got, err)
		}
	}

	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	for _, identity := range []string{earlier.Identity(), "test/unigram-max@sha256:1234", "test/gone@sha256:1234", "thesaurus", ""} {
		if _, err := NewLibrary(options).Embedder(t.Context(), identity); !errors.Is(err, ErrUnavailable) {
			t.Errorf("%q: got %v", identity, err)
		}
	}
}

func TestTheRerankerIsFetchedOnFirstUse(t *testing.T) {
	var requests atomic.Int32
	release := make(chan struct{})
	hub := hubAt(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		<-release
		serveFixture(w, r)
	})
	library := must(Load(t.Context(), Options{Dir: "testdata/f32", CacheDir: t.TempDir(), Hub: hub, pins: testPins()})).Library
	for range 2 {
		if _, err := library.Reranker(t.Context()); !errors.Is(err, ErrUnavailable) || requests.Load() != 1 {
			t.Fatalf("a failing hub gave %v, after %d requests", err, requests.Load())
		}
	}

	// Later it is tried again, and the download outlives a caller who gives up.
	library.now = func() time.Time { return time.Now().Add(retryInterval) }
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := library.Reranker(impatient)
	close(release)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	compareScores(t, must(library.Reranker(t.Context())), goldenOf(t, RerankerFolder), 0.04)
}
