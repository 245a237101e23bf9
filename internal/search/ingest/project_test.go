package ingest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// A project is a project on the server, with a scratch folder to sync from. Paths are within that folder.
type project struct {
	*testing.T
	api  client.Client
	root string
	// now moves on with each change, so that commits and files have times in order.
	now time.Time
}

func inProjects(t *testing.T, cases map[string]func(*project)) {
	instance, count := apptest.Start(t), 0
	for name, run := range cases {
		count++
		api := instance.Agent(t, fmt.Sprint("p", count), "importer", scope.Read, scope.Write, scope.Ingest)
		t.Run(name, func(t *testing.T) {
			run(&project{t, api, must(filepath.EvalSymlinks(t.TempDir())), time.Now().Add(-time.Hour)})
		})
	}
}

func (p *project) path(name string) string { return filepath.Join(p.root, name) }

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// write takes changes such as "a.md=text", or "-a.md" to delete a file or folder.
func (p *project) write(dir string, changes ...string) {
	p.Helper()
	p.now = p.now.Add(time.Minute)
	for _, change := range changes {
		name, text, writes := strings.Cut(change, "=")
		file := filepath.Join(p.root, dir, strings.TrimPrefix(name, "-"))
		if writes {
			p.check(os.MkdirAll(filepath.Dir(file), 0o700))
			p.check(os.WriteFile(file, []byte(text), 0o600))
			p.check(os.Chtimes(file, p.now, p.now))
		} else {
			p.check(os.RemoveAll(file))
		}
		p.check(os.Chtimes(filepath.Dir(file), p.now, p.now))
	}
}

func (p *project) git(dir string, commands ...string) (output string) {
	p.Helper()
	for _, command := range commands {
		p.now = p.now.Add(time.Minute)
		git := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.com "+command)...)
		git.Dir, git.Env = p.path(dir), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE="+p.now.Format(time.RFC3339))
		printed, err := git.CombinedOutput()
		if output = strings.TrimSpace(string(printed)); err != nil {
			p.Fatalf("git %s: %s", command, output)
		}
	}
	return output
}

func (p *project) commit(dir string, changes ...string) {
	p.Helper()
	p.write(dir, changes...)
	p.git(dir, "add -A", "commit -m change")
}

const origin = "https://git.example.com/acme/shop.git"

// repository makes the repository "main", with its files committed.
func (p *project) repository(files ...string) {
	p.Helper()
	p.git(".", "init -b main main", "-C main remote add origin "+origin)
	p.commit("main", files...)
}

func (p *project) clone(dir, flags string) {
	p.Helper()
	p.git(".", fmt.Sprintf("clone %s file://%s %s", flags, p.path("main"), dir), "-C "+dir+" remote set-url origin "+origin)
}

// sync takes a path, with the collection's name after an @ if it has one.
func (p *project) sync(target string, options ...ingest.Options) ingest.Summary {
	p.Helper()
	return p.send(p.plan(target, options...))
}

func (p *project) plan(target string, options ...ingest.Options) *ingest.Import {
	p.Helper()
	dir, name, _ := strings.Cut(target, "@")
	pending := must(ingest.New(p.api, append(options, ingest.Options{})[0]))
	p.Cleanup(func() { _ = pending.Close() })
	p.check(pending.AddTree(p.Context(), must(ingest.Locate(p.Context(), p.path(dir), name))))
	return pending
}

func (p *project) send(pending *ingest.Import) ingest.Summary {
	return must(pending.Send(p.Context(), func(int) {}))
}

// syncs checks how many changes a sync holds back, and the texts that the project then has.
func (p *project) syncs(target string, wantHeld int, want string, options ...ingest.Options) {
	p.Helper()
	if summary, got := p.sync(target, options...), p.texts(); got != want || len(summary.HeldBack) != wantHeld {
		p.Fatalf("after %s the project has %q, with %v held back; want %q, with %d", target, got, summary.HeldBack, want, wantHeld)
	}
}

func (p *project) chunks() (all []client.Chunk) {
	for listed, err := range p.api.AllChunks(p.Context(), client.ListChunksOptions{}) {
		reply := must(p.api.Recall(p.Context(), client.RecallRequest{Action: "get", Kind: "chunk", ID: must(listed, err).ChunkID}))
		all = append(all, *reply.Data.Chunk)
	}
	return all
}

func (p *project) texts() string {
	var texts []string
	for _, stored := range p.chunks() {
		texts = append(texts, stored.Text)
	}
	return strings.Join(slices.Sorted(slices.Values(texts)), " ")
}

// storeAsReleased stores Markdown files, such as "a.md=text", with no more than the first release recorded of them.
func (p *project) storeAsReleased(collection string, from chunk.Origin, files ...string) {
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		apptest.Post[client.Ingested](p, p.api, "/v1/ingest", map[string]any{
			"source": "markdown", "source_id": name, "source_config_id": collection, "text": text,
			"extra": ingest.Provenance{FirstLine: 1, LastLine: 1, Origin: from},
		})
	}
}
