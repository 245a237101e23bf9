package postgres

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fleetline/fleetline/internal/run/local/conda"
)

// fakePrograms lays out what inspect looks at, and returns the bin directory.
func fakePrograms(t *testing.T, major int, withVector bool) string {
	t.Helper()
	prefix := t.TempDir()
	for _, program := range requiredPrograms {
		script := fmt.Sprintf("#!/bin/sh\necho 'PostgreSQL %d.1'\necho '%s/share'\n", major, prefix)
		write(t, filepath.Join(prefix, "bin", program), script)
	}
	if withVector {
		write(t, filepath.Join(prefix, "share", "extension", "vector.control"), "")
	}
	return filepath.Join(prefix, "bin")
}

func TestLocatePassesOverWhatWillNotDo(t *testing.T) {
	tooOld, noVector := fakePrograms(t, 15, true), fakePrograms(t, 18, false)
	v18, v17 := fakePrograms(t, 18, true), fakePrograms(t, 17, true)
	t.Setenv("PATH", strings.Join([]string{tooOld, noVector, v18, v17}, ":"))

	for major, want := range map[int]string{anyMajor: v18, 17: v17} {
		found, err := locate(t.Context(), major, ownAccount, io.Discard)
		if err != nil || found.binDir != want {
			t.Errorf("version %d: found %v, %v; want %s", major, found, err, want)
		}
	}
}

// bareMachine has an empty cache and no installer. Its micromamba comes from a
// loopback server, with the checksum of pinned. It returns the cache and a count of downloads.
func bareMachine(t *testing.T, served, pinned string) (string, *atomic.Int32) {
	t.Helper()
	home := filepath.Join(t.TempDir(), "a home")
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("PATH", t.TempDir())

	var downloads atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = io.WriteString(w, served)
	}))
	t.Cleanup(site.Close)
	releases := conda.Micromamba
	t.Cleanup(func() { conda.Micromamba = releases })
	conda.Micromamba = map[string]conda.Download{
		runtime.GOOS + "/" + runtime.GOARCH: {URL: site.URL, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(pinned)))},
	}

	cache, err := ownAccount.cacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return cache, &downloads
}

func TestRacingInstallsReplaceAHalfFinishedOneOnce(t *testing.T) {
	// Like the real one, this installer fails on a prefix that has files in it.
	installer := fmt.Sprintf("#!/bin/sh\n/bin/mkdir \"$5\" && /bin/cp -R '%s' \"$5\" && echo ran >> \"$0.runs\"\n", fakePrograms(t, 18, true))
	cache, downloads := bareMachine(t, installer, installer)
	write(t, filepath.Join(cache, "postgresql-18", "bin", "postgres"), "half")
	write(t, filepath.Join(cache, "micromamba"), "half")

	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			if _, err := install(t.Context(), 18, ownAccount, io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()

	runs, _ := os.ReadFile(filepath.Join(cache, "micromamba.runs"))
	if string(runs) != "ran\n" || downloads.Load() != 1 {
		t.Errorf("%d downloads and runs %q, want one of each", downloads.Load(), runs)
	}
}

func TestAlteredMicromambaIsDiscarded(t *testing.T) {
	cache, _ := bareMachine(t, "altered", "genuine")
	_, err := install(t.Context(), 18, ownAccount, io.Discard)
	wantError(t, err, "not the pinned")
	if _, err := os.Stat(filepath.Join(cache, "micromamba")); err == nil {
		t.Error("the download was kept")
	}
}

func TestFailedInstallSaysWhyAndWhatToDo(t *testing.T) {
	const installer = "#!/bin/sh\necho no route to the channel\nexit 1\n"
	bareMachine(t, installer, installer)
	_, err := install(t.Context(), 18, ownAccount, io.Discard)
	wantError(t, err, "no route to the channel")
	wantError(t, err, "FLEETLINE_DATABASE_URL")
}
