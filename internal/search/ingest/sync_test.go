package ingest_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

var forced = ingest.Options{Force: true}

func TestSyncingARepository(t *testing.T) {
	inProjects(t, map[string]func(*project){
		"an older worktree rolls nothing back, but its own edits count": func(p *project) {
			p.repository("a.md=a1", "b.md=b1", "c.md=c1")
			p.git("main", "worktree add ../old -b old")
			p.commit("main", "a.md=a2", "-b.md", "d.md=d1")
			p.sync("main")
			p.syncs("old", 3, "a2 c1 d1")
			p.write("old", "c.md=c2")
			p.syncs("old", 3, "a2 c2 d1")
			p.syncs("old", 0, "a1 b1 c2", forced)
		},
		"of two syncs planned against one state, the newer stands whichever writes last": func(p *project) {
			p.repository("a.md=a1", "b.md=b1")
			p.sync("main")
			p.commit("main", "a.md=a2", "c.md=c1")
			p.clone("old", "")
			p.commit("main", "a.md=a3", "-c.md")
			p.clone("new", "")
			p.commit("main", "a.md=a4", "-b.md")
			older, newer, newest := p.plan("old"), p.plan("new"), p.plan("main")
			p.check(older.AddNDJSON(strings.NewReader(`{"source":"note","source_id":"n","text":"n1"}`)))
			p.send(newer)
			if summary := p.send(older); p.texts() != "a3 b1 n1" || len(summary.HeldBack) != 2 {
				p.Fatalf("the older sync left %q, and held back %v", p.texts(), summary.HeldBack)
			}
			if p.send(newest); p.texts() != "a4 n1" {
				p.Fatalf("the newest sync left %q", p.texts())
			}
		},
		"a basis holds for its own writes and across other collections, and guards removals": func(p *project) {
			p.repository("a.md=a1", "b.md=b1", "c.md=c1")
			p.sync("main")
			stored := p.chunks()
			mine, theirs := must(p.api.ListCollections(p.Context())).Basis, must(p.api.ListCollections(p.Context())).Basis
			p.storeAsReleased("files:other", chunk.Origin{}, "d.md=d1")
			must(ingest.RemoveChunks(p.Context(), p.api, []string{stored[0].ChunkID}, mine))
			must(ingest.RemoveChunks(p.Context(), p.api, []string{stored[1].ChunkID}, mine))
			_, err := ingest.RemoveChunks(p.Context(), p.api, []string{stored[2].ChunkID}, theirs)
			if client.ProblemOf(err).Code != "collection_changed" || p.texts() != "c1 d1" {
				p.Fatalf("a removal on an old basis gave %v, and left %q", err, p.texts())
			}
		},
		"an older commit in the same folder, and a revert": func(p *project) {
			p.repository("a.md=a1")
			p.commit("main", "a.md=a2")
			p.commit("main", "a.md=a1")
			p.sync("main")
			p.git("main", "checkout HEAD~1")
			p.syncs("main", 1, "a1")
		},
		"edits and deletions go through, committed or not": func(p *project) {
			p.repository("a.md=a1", "b.md=b1", "c.md=c1", "x/d.md=d1", "x/e.md=e1")
			p.sync("main")
			p.write("main", "a.md=a2", "-b.md", "new.md=n1")
			p.syncs("main", 0, "a2 c1 d1 e1 n1")
			p.commit("main", "-new.md", "c.md=", "-x/d.md", "-x/e.md")
			p.syncs("main", 0, "a2")
		},
		"uncommitted work is kept from other checkouts until it is committed": func(p *project) {
			p.repository("a.md=a1", "b.md=b1")
			p.git("main", "worktree add ../other -b other")
			p.write("main", "a.md=a2", "new.md=n1")
			p.sync("main")
			p.syncs("other", 2, "a2 b1 n1")
			p.commit("main")
			p.commit("main", "a.md=a3", "-new.md")
			p.git("other", "merge main")
			p.syncs("other", 0, "a3 b1")
		},
		"a branch removes no file of the default branch, nor the reverse": func(p *project) {
			p.repository("a.md=a1", "b.md=b1", "c.md=c1")
			p.sync("main")
			p.git("main", "checkout -b side")
			p.commit("main", "a.md=a2", "-b.md", "s.md=s1")
			p.syncs("main", 1, "a2 b1 c1 s1")
			p.git("main", "checkout main")
			p.commit("main", "c.md=c2")
			p.syncs("main", 2, "a2 b1 c2 s1")
			p.git("main", "branch -D side")
			p.syncs("main", 0, "a1 b1 c2")
		},
		"an amend and a rebase": func(p *project) {
			p.repository("a.md=a1")
			p.git("main", "checkout -b side")
			p.commit("main", "s.md=s1", "t.md=t1")
			p.sync("main")
			p.write("main", "s.md=s2", "-t.md")
			p.git("main", "commit -a --amend -m again")
			p.syncs("main", 0, "a1 s2")
			p.git("main", "checkout main")
			p.commit("main", "a.md=a2")
			p.git("main", "rebase main side")
			p.write("main", "s.md=s3")
			p.syncs("main", 0, "a2 s3")
		},
		"a squash merge, seen with and without the branch": func(p *project) {
			p.repository("a.md=a1", "b.md=b1")
			p.git("main", "worktree add ../side -b side")
			p.commit("side", "a.md=a2", "s.md=s1")
			p.sync("side")
			p.git("main", "merge --squash side", "commit -m squashed")
			p.commit("main", "a.md=a3", "-s.md")
			p.clone("ci", "--single-branch")
			p.syncs("ci", 0, "a3 b1")
			p.syncs("side", 2, "a3 b1")
			p.sync("side", forced)
			p.syncs("main", 0, "a3 b1")
		},
		"a sparse checkout, and one with no files": func(p *project) {
			p.repository("x/a.md=a1", "y/b.md=b1", "c.md=c1")
			p.clone("empty", "--no-checkout")
			p.sync("main")
			p.git("main", "sparse-checkout set x")
			p.syncs("main", 1, "a1 b1 c1")
			p.syncs("empty", 3, "a1 b1 c1")
		},
		"shallow clones of the default branch go forwards only": func(p *project) {
			p.repository("a.md=a1", "b.md=b1", "c.md=c1")
			p.clone("first", "--depth 1")
			p.commit("main", "a.md=a2", "-b.md", "d.md=d1")
			p.clone("second", "--depth 1")
			p.sync("first")
			p.syncs("second", 0, "a2 c1 d1")
			p.syncs("first", 3, "a2 c1 d1")
		},
		"a clone that has not fetched, with a later commit of its own": func(p *project) {
			p.repository("a.md=a1", "b.md=b1")
			p.clone("stale", "")
			p.commit("main", "a.md=a2", "c.md=c1")
			p.sync("main")
			p.commit("stale", "a.md=a3")
			p.syncs("stale", 2, "a2 b1 c1")
		},
		"two repositories with one name": func(p *project) {
			p.repository("README.md=r1", "a.md=a1")
			p.git("main", "checkout -b side")
			p.sync("main@kb")
			p.git(".", "init -b main other")
			p.commit("other", "README.md=r2", "b.md=b1")
			p.syncs("other@kb", 2, "a1 b1 r1")
		},
		"worktrees with no origin share a collection": func(p *project) {
			p.repository("a.md=a1")
			p.git("main", "remote remove origin", "worktree add ../other -b other")
			p.sync("main")
			p.syncs("other", 0, "a1")
		},
		"a repository whose origin is renamed keeps its collection": func(p *project) {
			p.repository("a.md=a1", "b.md=b1")
			p.sync("main")
			p.git("main", "remote set-url origin https://git.example.com/acme/store.git")
			p.commit("main", "a.md=a2", "-b.md")
			p.syncs("main", 0, "a2")
		},
		"a repository with no origin keeps its collection when it moves": func(p *project) {
			p.repository("a.md=a1", "b.md=b1")
			p.git("main", "remote remove origin")
			p.sync("main")
			p.check(os.Rename(p.path("main"), p.path("moved")))
			p.commit("moved", "a.md=a2", "-b.md")
			p.syncs("moved", 0, "a2")
		},
		"a fork, a chosen name and a new repository in the same folder stay apart": func(p *project) {
			p.repository("a.md=a1")
			p.clone("fork", "")
			p.git("fork", "remote set-url origin https://git.example.com/other/shop.git")
			p.commit("fork", "a.md=f1")
			p.sync("main@release/1.0")
			p.commit("main", "a.md=a2")
			p.syncs("main", 0, "a1 a2")
			p.syncs("fork", 0, "a1 a2 f1")
			p.write(".", "-main")
			p.git(".", "init -b main main", "-C main remote add origin https://git.example.com/acme/new.git")
			p.commit("main", "a.md=n1")
			p.syncs("main", 0, "a1 a2 f1 n1")
		},
		"what the first release stored, under two spellings": func(p *project) {
			p.repository("a.md=a1", "b.md=b1", "c.md=c1")
			p.git("main", "worktree add ../old -b old")
			p.commit("main", "a.md=a2")
			at := chunk.Origin{Revision: p.git("main", "rev-parse HEAD")}
			p.storeAsReleased("files:git.example.com/Acme/Shop", at, "a.md=a2", "b.md=b1", "c.md=c1")
			p.syncs("old", 1, "a2 b1 c1")
			p.storeAsReleased("files:git.example.com:8443/acme/shop", at, "a.md=a2", "b.md=b1", "c.md=c1")
			p.commit("main", "a.md=a3", "-b.md")
			p.syncs("main", 0, "a3 c1")
			if list := must(p.api.ListCollections(p.Context())).Collections; len(list) != 1 || list[0].Sources != 2 {
				p.Errorf("the collections are %+v", list)
			}
		},
		"a stored revision is never an option of git": func(p *project) {
			p.repository("a.md=a1")
			p.storeAsReleased("files:git.example.com/acme/shop", chunk.Origin{Revision: "--all"}, "a.md=a0")
			p.syncs("main", 1, "a0")
		},
	})
}

func TestSyncingAFolder(t *testing.T) {
	inProjects(t, map[string]func(*project){
		"empty mount points": func(p *project) {
			p.write("kb", "a.md=a1", "nas/b.md=b1", "nas/x/c.md=c1", "one/d.md=d1")
			p.sync("kb")
			p.write("kb", "-nas/b.md", "-nas/x", "-one/d.md")
			p.syncs("kb", 2, "a1 b1 c1")
			p.write("kb", "-nas")
			p.syncs("kb", 0, "a1")
			p.write("kb", "-a.md")
			p.syncs("kb", 1, "a1")
			p.syncs("kb", 0, "", forced)
		},
		"renaming everything": func(p *project) {
			p.write("kb", "old/a.md=a1", "old/b.md=b1")
			p.sync("kb")
			p.check(os.Rename(p.path("kb/old"), p.path("kb/new")))
			p.syncs("kb", 0, "a1 b1")
		},
		"a subfolder under the name of its parent": func(p *project) {
			p.write("kb", "README.md=r1", "y/README.md=y1", "y/gone.md=g1")
			p.sync("kb@kb")
			p.write("kb", "y/README.md=y2", "-y/gone.md")
			p.syncs("kb/y@kb", 0, "r1 y2")
		},
		"two folders with one name": func(p *project) {
			p.write(".", "one/README.md=r1", "one/LICENSE=l1")
			p.write(".", "two/README.md=r2", "two/b.md=b1", "two/LICENSE=l1")
			p.sync("one@kb")
			p.syncs("two@kb", 1, "b1 l1 r1")
			p.syncs("one@kb", 1, "b1 l1 r1")
		},
		"a named folder moves, and an older copy of it does no harm": func(p *project) {
			for _, dir := range []string{"backup", "kb"} {
				p.write(dir, "a.md=a1", "b.md=b1", "c.md=c1", "d.md=d1")
			}
			p.write("kb", "a.md=a2", "e.md=e1")
			p.sync("kb@kb")
			p.syncs("backup@kb", 2, "a2 b1 c1 d1 e1")
			p.check(os.Rename(p.path("kb"), p.path("moved")))
			p.write("moved", "a.md=a3", "-b.md")
			p.syncs("moved@kb", 0, "a3 c1 d1 e1")
		},
		"a named folder that the first release stored": func(p *project) {
			p.storeAsReleased("files:kb", chunk.Origin{}, "a.md=a1", "b.md=b1")
			p.write(".", "other/a.md=x1")
			p.syncs("other@kb", 2, "a1 b1")
			p.write("kb", "a.md=a1")
			p.syncs("kb@kb", 0, "a1")
		},
		"the parent of an ignored folder, and a file that becomes ignored": func(p *project) {
			for _, name := range []string{"", "@kb"} {
				p.write("kb", ".gitignore=out/\n.gitignore", "a.md=a1", "b.md=b1", "out/c.md=c1", "go.sum=s1")
				for _, target := range []string{"kb", "kb/out", "kb/go.sum"} {
					p.sync(target + name)
				}
				p.write("kb", ".gitignore=out/\n.gitignore\nb.md")
				p.syncs("kb"+name, map[string]int{"": 1}[name], "a1 c1 s1")
				for _, stored := range p.chunks() {
					must(ingest.RemoveChunks(p.Context(), p.api, []string{stored.ChunkID}, ""))
				}
			}
		},
		"what is excluded or unreadable stays": func(p *project) {
			p.write("kb", "a.md=a1", "b.md=b1", "c.csv=c1", "d.csv=d1")
			p.sync("kb")
			p.write("kb", "b.md=caf\xe9", "c.csv=c2", "-d.csv")
			p.syncs("kb", 1, "a1 b1 c1 d1", ingest.Options{Exclude: []string{"*.csv"}})
			p.syncs("kb", 0, "a1 c1 d1", ingest.Options{Exclude: []string{"*.csv"}, Force: true})
		},
		"a stored secret goes with the next sync": func(p *project) {
			token := "ghp_" + strings.Repeat("q7Zp", 9)
			p.write("kb", ".env=e1", "a.md=use "+token)
			p.syncs("kb", 0, "e1 use "+token, ingest.Options{AllowSecrets: true})
			p.syncs("kb", 0, "use [secret removed]")
		},
	})
}

func TestACitationFollowsItsText(t *testing.T) {
	// cite returns a function that checks the citation's state, and the file that it has moved to.
	cite := func(p *project, part string) func(state, movedTo string) {
		chunks := p.chunks()
		cited := chunks[slices.IndexFunc(chunks, func(c client.Chunk) bool { return strings.Contains(c.Text, part) })]
		record := func(port int, support ...client.Citation) client.ID {
			return apptest.Post[client.Result](p, p.api, "/v1/remember", map[string]any{
				"action": "record", "idempotency_key": fmt.Sprint(port), "kind": "fact", "text": "The port.",
				"subject": "api", "predicate": "port", "value": port, "support": support,
			}).Data.Claim.ID
		}
		id := record(8080, client.CitationOf(cited))
		record(9090)
		return func(state, movedTo string) {
			p.Helper()
			p.sync("kb@kb")
			support := apptest.Post[client.Result](p, p.api, "/v1/recall", map[string]any{"action": "get", "kind": "claim", "id": id}).Data.Claim.Support[0]
			if support.State != state || (support.MovedTo == nil) != (movedTo == "") || movedTo != "" && support.MovedTo.SourceID != movedTo {
				p.Fatalf("the citation is %s, and moved to %+v; want %s, and %q", support.State, support.MovedTo, state, movedTo)
			}
			found := apptest.Post[client.Result](p, p.api, "/v1/recall", map[string]any{"action": "search", "query": part, "source": cited.Source})
			if state == "current" && len(found.Conflicts) != 1 {
				p.Fatalf("the moved text brings %d conflicts", len(found.Conflicts))
			}
		}
	}
	const freeze = "# Freeze\n\nDeploys freeze on Fridays.\n"
	inProjects(t, map[string]func(*project){
		"within a file and to another, until it changes": func(p *project) {
			p.write("kb", "a.md="+freeze, "z.md="+freeze)
			p.sync("kb@kb")
			is := cite(p, "Fridays")
			p.write("kb", "a.md=# Intro\n\nWelcome.\n\n"+freeze)
			is("current", "a.md")
			p.check(os.Rename(p.path("kb/a.md"), p.path("kb/b.md")))
			is("current", "b.md")
			// The copy in z.md was there all along, though saving it again stores it again.
			p.write("kb", "b.md="+freeze+"\nNot in December.\n", "z.md="+freeze)
			is("stale", "")
		},
		"when a line above it shifts every cut": func(p *project) {
			var code strings.Builder
			for n := range 400 {
				fmt.Fprintf(&code, "call(step%d, again)\n", n)
			}
			p.write("kb", "a.go="+code.String())
			p.sync("kb@kb")
			is := cite(p, "step250")
			p.write("kb", "a.go="+strings.Repeat("prepare(first, of, all)\n", 120)+code.String())
			is("current", "a.go")
			p.write("kb", "a.go="+strings.Replace(code.String(), "step250", "other", 1))
			is("stale", "")
		},
	})
}

func TestAWatchSyncsEachChange(t *testing.T) {
	inProjects(t, map[string]func(*project){"in new folders too": func(p *project) {
		p.write("kb", "a.md=a1", "b.md=b1")
		ctx, stop := context.WithCancel(p.Context())
		done, synced := make(chan error), make(chan error, 100)
		watch := ingest.Watch{API: p.api, Paths: []string{p.path("kb")}, Report: func(_ ingest.Summary, err error) { synced <- err }}
		go func() { done <- watch.Run(ctx) }()
		for _, step := range [][2]string{{"c.md=c1", "a1 b1 c1"}, {"new/d.md=d1", "a1 b1 c1 d1"}, {"new/d.md=d2", "a1 b1 c1 d2"}, {"-a.md", "b1 c1 d2"}} {
			p.write("kb", step[0])
			for p.check(<-synced); p.texts() != step[1]; {
				p.check(<-synced)
			}
		}
		stop()
		p.check(<-done)
	}})
}
