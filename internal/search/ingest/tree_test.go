package ingest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetline/fleetline/client"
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
	return gatherWith(t, Options{}, trees...)
}

// gatherWith returns the records that a first import of the trees would send.
func gatherWith(t *testing.T, options Options, trees ...Tree) (records []chunk.Record, skipped []Skip) {
	t.Helper()
	pending := must(New(client.Client{}, options))
	defer pending.Close()
	for _, tree := range trees {
		pending.stored[tree.Collection] = &stored{collection: tree.Collection}
		if err := pending.AddTree(t.Context(), tree); err != nil {
			t.Fatal(err)
		}
	}
	lines, _, err := pending.readBatch(pending.toSend)
	for record, err := range chunk.Scan(bytes.NewReader(must(lines, err))) {
		records = append(records, must(record, err))
	}
	return records, pending.Preview().Skipped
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
		".mcp.json":           "x",
		".cursor/mcp.json":    "x",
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
	records, _ = gatherWith(t, Options{AllowSecrets: true}, tree)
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
		"init -q -b main", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm start",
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
	tree := must(Locate(t.Context(), dir, ""))
	origin := chunk.Origin{Folder: tree.folder(), Revision: revision, Branch: "main", Time: tree.checkout.committedAt}
	modified := Provenance{FirstLine: 1, LastLine: 1, Origin: origin}
	modified.Modified = true
	for i, want := range []Provenance{
		{FirstLine: 1, LastLine: 2, Heading: "A", Origin: origin, URL: link + "#L1-L2"},
		{FirstLine: 3, LastLine: 4, Heading: "B", Origin: origin, URL: link + "#L3-L4"},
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

func TestEveryFormOfARemoteHasOneName(t *testing.T) {
	for want, remotes := range map[string][]string{
		"github.com/acme/shop": {
			"git@github.com:Acme/Shop.git", "https://me:pw@GitHub.com:443/acme/shop/", "ssh://git@ssh.github.com:443/acme/shop.git",
			"git://github.com/acme/shop.GIT", "http://www.github.com/acme/shop",
		},
		"dev.azure.com/acme/web/shop": {"git@ssh.dev.azure.com:v3/acme/web/shop", "https://acme@dev.azure.com/acme/web/_git/shop"},
		"git.example.com/web/shop":    {"ssh://git@git.example.com:7999/web/shop.git", "https://git.example.com:8443/scm/web/shop.git"},
		"git.example.com/scm/shop":    {"https://git.example.com/scm/shop.git"},
	} {
		for _, remote := range remotes {
			if got := repositoryName(webAddress(remote)); got != want {
				t.Errorf("%s: got %s, want %s", remote, got, want)
			}
		}
	}
}

func TestLockFilesGeneratedFilesAndSecretFilesAreLeftOut(t *testing.T) {
	tree := Tree{Files: files(map[string]string{
		"yarn.lock": "x", "web/package-lock.json": "x", "go.sum": "x", "app.min.js": "x",
		"api.go":         "// Copyright Acme.\n\n// Code generated by a tool. DO NOT EDIT.\npackage api",
		"Model.cs":       "// <auto-generated>\nclass A {}",
		"app/.env.local": "A=b", "tls/server.KEY": "x", "id_ed25519": "x", "ghp_" + strings.Repeat("q7Zp", 9): "x",

		".env.example": "A=",
		"lock.go":      "package lock\n\n// Code generated by hand. DO NOT EDIT.",
		"rules.md":     "# Rules\n\nGenerated files say DO NOT EDIT.",
	})}
	records, skipped := gather(t, tree)
	wantSourceIDs(t, records, ".env.example", "lock.go", "rules.md")
	if len(skipped) != 10 || slices.ContainsFunc(skipped, func(s Skip) bool { return strings.Contains(s.Path, "q7Zp") }) {
		t.Errorf("the notices are %v", skipped)
	}
	tree.Start = "yarn.lock"
	records, _ = gather(t, tree)
	wantSourceIDs(t, records, "yarn.lock")
}

func TestExcludedPatternsReadFromThePathGiven(t *testing.T) {
	tree := Tree{Start: "docs", Files: files(map[string]string{
		"docs/a.md": "x", "docs/a.csv": "x", "docs/old/b.md": "x", "docs/new/old/c.md": "x",
	})}
	records, _ := gatherWith(t, Options{Exclude: []string{"*.csv", "./old"}}, tree)
	wantSourceIDs(t, records, "docs/a.md", "docs/new/old/c.md")
}
