package ingest

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func files(contents map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for path, text := range contents {
		all[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return all
}

func onDisk(t *testing.T, contents map[string]string) string {
	t.Helper()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	if err := os.CopyFS(dir, files(contents)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func gather(t *testing.T, trees ...Tree) (records []chunk.Record, skipped []Skip) {
	t.Helper()
	pending := must(New())
	defer pending.Close()
	for _, tree := range trees {
		if err := pending.AddTree(tree); err != nil {
			t.Fatal(err)
		}
	}
	must(pending.spool.Seek(0, io.SeekStart))
	for record, err := range chunk.Scan(pending.spool) {
		records = append(records, must(record, err))
	}
	return records, pending.Skipped()
}

func wantSourceIDs(t *testing.T, records []chunk.Record, want ...string) {
	t.Helper()
	var got []string
	for _, record := range records {
		got = append(got, record.SourceID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGitignoreIsHonoured(t *testing.T) {
	tree := Tree{Files: files(map[string]string{
		".gitignore":          "\uFEFF*.log\r\n.gitignore\r\n/build/\r\n!keep.log\r\n",
		"a.log":               "x",
		"keep.log":            "x",
		"build/keep.log":      "x",
		"node_modules/m/m.js": "x",
		"docs/.gitignore":     "*\n!*/\n!*.md\n",
		"docs/build/page.md":  "x",
		"docs/build/page.tmp": "x",
		"src/main.go":         "x",
		"src/run.log":         "x",
	})}
	for start, want := range map[string][]string{
		"":      {"docs/build/page.md", "keep.log", "src/main.go"},
		"src":   {"src/main.go"},
		"a.log": {"a.log"},
	} {
		tree.Start = start
		records, _ := gather(t, tree)
		wantSourceIDs(t, records, want...)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "# Café\n\n生产 🦀\n\n## Two\ntext\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	want, _ := gather(t, Tree{Files: files(map[string]string{"a.md": clean})})
	for name, saved := range map[string]string{
		"BOM": "\uFEFF" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"), "no last newline": strings.TrimSpace(clean),
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
	} {
		if got, _ := gather(t, Tree{Files: files(map[string]string{"a.md": saved})}); len(got) != 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestSkippedFilesGetANotice(t *testing.T) {
	dir := onDisk(t, map[string]string{
		".env": "A=b", "big.txt": strings.Repeat("x", maxFileBytes+1), "empty.md": "", "good.md": "text",
		"latin.txt": "caf\xe9", "logo.png": "\x89PNG\x00", "two\nlines.md": "text",
	})
	if err := os.Symlink("good.md", filepath.Join(dir, "link.md")); err != nil {
		t.Fatal(err)
	}
	tree := must(Locate(t.Context(), dir, "notes"))
	records, skipped := gather(t, tree)
	wantSourceIDs(t, records, "good.md")
	want := map[string]string{
		".env": "secrets", "big.txt": "over 8 MiB", "latin.txt": "save it as UTF-8", "link.md": "link", "logo.png": "binary", "two\nlines.md": "its name",
	}
	for _, skip := range skipped {
		if part, expected := want[skip.Path]; !expected || !strings.Contains(skip.Reason, part) || len(skipped) != len(want) {
			t.Errorf("of %d notices, one is %+v", len(skipped), skip)
		}
	}
	tree.AllowSecrets = true
	records, _ = gather(t, tree)
	wantSourceIDs(t, records, ".env", "good.md")
}

func TestOverlappingPathsGiveEachChunkOnce(t *testing.T) {
	dir := onDisk(t, map[string]string{"sub/a.md": "text"})
	var trees []Tree
	for _, path := range []string{"", "sub", "sub/a.md"} {
		trees = append(trees, must(Locate(t.Context(), filepath.Join(dir, path), "")))
	}
	records, _ := gather(t, trees...)
	wantSourceIDs(t, records, dir+"/sub/a.md")
}

func TestChunksOfARepositoryLinkToTheirLines(t *testing.T) {
	dir := onDisk(t, map[string]string{
		".gitignore": "/out/\n", "docs/a b#.md": "# A\none\n# B\ntwo\n", "docs/edited.md": "old", "out/report.md": "text",
	})
	for _, command := range []string{
		"init -q", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm start",
		"remote add origin https://me:hunter2@github.com/acme/fleet.git",
	} {
		must(exec.Command("git", append([]string{"-C", dir}, strings.Fields(command)...)...).Output())
	}
	revision, _ := git(t.Context(), dir, "rev-parse", "HEAD")
	for _, name := range []string{"edited.md", "new.md"} {
		if err := os.WriteFile(filepath.Join(dir, "docs", name), []byte("changed"), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	records, _ := gather(t, must(Locate(t.Context(), filepath.Join(dir, "docs"), "")))
	wantSourceIDs(t, records, "docs/a b#.md", "docs/a b#.md", "docs/edited.md", "docs/new.md")
	link := "https://github.com/acme/fleet/blob/" + revision + "/docs/a%20b%23.md?plain=1"
	modified := Provenance{FirstLine: 1, LastLine: 1, Revision: revision, Modified: true}
	for i, want := range []Provenance{
		{FirstLine: 1, LastLine: 2, Heading: "A", Revision: revision, URL: link + "#L1-L2"},
		{FirstLine: 3, LastLine: 4, Heading: "B", Revision: revision, URL: link + "#L3-L4"},
		modified, modified,
	} {
		var got Provenance
		if err := wire.Unmarshal(records[i].Extra, &got); err != nil || got != want || records[i].SourceConfigID != "files:github.com/acme/fleet" {
			t.Errorf("got %+v in %s, want %+v", got, records[i].SourceConfigID, want)
		}
	}

	// A folder that the repository ignores is no part of it, so syncing the repository leaves it alone.
	records, _ = gather(t, must(Locate(t.Context(), filepath.Join(dir, "out"), "")))
	wantSourceIDs(t, records, dir+"/out/report.md")
}

func TestEveryFormOfARemoteHasOneWebAddress(t *testing.T) {
	for _, remote := range []string{
		"git@gitlab.com:acme/fleet.git", "ssh://git@gitlab.com:2222/acme/fleet.git", "https://token@GitLab.com/acme/fleet/", "gitlab.com:/acme/fleet",
	} {
		if got := webAddress(remote); got == nil || got.String() != "https://gitlab.com/acme/fleet" {
			t.Errorf("%s: got %v", remote, got)
		}
	}
	for _, remote := range []string{"", "/srv/fleet.git", "../fleet", "file:///srv/fleet.git"} {
		if got := webAddress(remote); got != nil {
			t.Errorf("%s: got %v", remote, got)
		}
	}
}
