package memory_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/fleetline/fleetline/internal/cli/clitest"
)

func TestIngestAndSources(t *testing.T) {
	operator, dir := clitest.Start(t), t.TempDir()
	text := &fstest.MapFile{Data: []byte("Some text.")}
	if err := os.CopyFS(dir, fstest.MapFS{"a.md": text, "docs/b.md": text, "docs-old/c.md": text, "d.csv": text}); err != nil {
		t.Fatal(err)
	}
	operator.Says("add     docs/b.md\nDry run", "ingest", dir, "--name", "kb", "--dry-run")
	operator.Says("Nothing has been ingested", "sources", "list")
	operator.Says("Files read: 3", "ingest", dir, "--name", "kb", "--exclude", "*.csv")
	operator.Says(`"source_config_id":"files:kb","sources":3`, "sources", "list", "--json")

	operator.Refuses("no text to ingest", "ingest", t.TempDir(), "--name", "kb")
	operator.Refuses("for one sync", "ingest", dir, "--watch", "--force")
	operator.Refuses("no collection", "sources", "remove", "")
	operator.Refuses(`nothing at "doc"`, "sources", "remove", "files:kb", "a.md", "doc")
	operator.Says("Would remove 3 chunks", "sources", "remove", "files:kb", "--dry-run")
	operator.Says("Removed 1 chunk of 1 source", "sources", "remove", "files:kb", "docs/")
	operator.Says("docs-old/c.md", "sources", "list", "files:kb")
	operator.Says("Stale chunks removed: 2", "ingest", t.TempDir(), "--name", "kb", "--force")
}
