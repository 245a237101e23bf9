package repository_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/cli/repository"
)

const project = "billing-0123456789ab"

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func git(t *testing.T, dir string, words ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, words...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", words, err, out)
	}
}

func TestTheProjectIsFoundFromSubfoldersAndWorktreesButNotFromAnotherRepository(t *testing.T) {
	root, worktree := t.TempDir(), filepath.Join(t.TempDir(), "feature")
	git(t, root, "init", "-q")
	git(t, root, "commit", "-q", "--allow-empty", "-m", "start")
	git(t, root, "worktree", "add", "-q", worktree)
	save(t, root, repository.ProjectFile, "\uFEFF{\"project\": \""+project+"\"}\r\n")
	save(t, root, "a/b/file", "")
	save(t, worktree, "c/file", "")
	save(t, root, "vendored/.git/HEAD", "")
	for dir, want := range map[string]string{root + "/a/b": project, worktree + "/c": project, root + "/vendored": "", t.TempDir(): ""} {
		if found, err := repository.Find(t.Context(), dir); err != nil || found.Project != want {
			t.Errorf("%s: got %q (error %v), want %q", dir, found.Project, err, want)
		}
	}
}

func TestAClonedFileNamesOnlyARepositorysProject(t *testing.T) {
	for _, text := range []string{`{"project": "default"}`, `{"project": "_verdicts"}`, `{"project": "ops"}`, `{"url": "http://127.0.0.1:9"}`, `<<<<<<<`, ``} {
		dir := t.TempDir()
		save(t, dir, repository.ProjectFile, text)
		if _, err := repository.Find(t.Context(), dir); err == nil || !strings.Contains(err.Error(), repository.ProjectFile) {
			t.Errorf("%s gave the error %v", text, err)
		}
	}
	for _, folder := range []string{"/a/api", "/a/My App (2)", "/a/日本", "/a/_verdicts", "/" + strings.Repeat("long", 40)} {
		name := repository.NewProject(folder)
		if err := repository.CheckProject(name); err != nil || name == repository.NewProject(folder) {
			t.Errorf("%s: %q is not a new project's name: %v", folder, name, err)
		}
	}
}

// setUp returns each file's text afterwards, and the paths that changed.
func setUp(t *testing.T, dir, project string) (texts map[string]string, changed []string) {
	t.Helper()
	repo := repository.Repository{Root: dir, Project: project}
	files, err := repository.Plan(repo, repository.Clients())
	if err == nil {
		err = repository.Write(repo, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	texts = map[string]string{}
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Join(dir, file.Path))
		if texts[file.Path] = string(text); file.Changes() {
			changed = append(changed, file.Path)
		}
	}
	return texts, changed
}

func TestSettingUpKeepsWhatFilesHave(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, ".vscode/mcp.json", "\uFEFF// ours\r\n{\r\n\t\"servers\": {\r\n\t\t\"db\": {\"port\": 1.50}, // keep\r\n\t},\r\n}\r\n")
	save(t, dir, ".claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"date"}]}]},"model":"x"}`)
	save(t, dir, ".codex/config.toml", "# ours\nmodel = \"x\"\n[mcp_servers.db]\ncommand = \"db\"")
	const own = `{"mcpServers": {"fleetline": {"url": "https://fleetline.example.com/mcp"}}}`
	save(t, dir, ".cursor/mcp.json", own)
	texts, _ := setUp(t, dir, project)

	const flag = "--repository-project=" + project
	for path, want := range map[string]string{
		".vscode/mcp.json": strings.ReplaceAll("\uFEFF"+`// ours
{
	"servers": {
		"db": {"port": 1.50}, // keep
		"fleetline": {
			"args": [
				"mcp",
				"`+flag+`"
			],
			"command": "fleetline",
			"type": "stdio"
		}
	},
}
`, "\n", "\r\n"),
		".cursor/mcp.json": own,
		".codex/config.toml": "# ours\nmodel = \"x\"\n[mcp_servers.db]\ncommand = \"db\"\n\n[mcp_servers.fleetline]\ncommand = \"fleetline\"\n" +
			`args = ["mcp","` + flag + `"]` + "\n" + `env_vars = ["FLEETLINE_URL", "FLEETLINE_KEY", "FLEETLINE_DATA_DIR"]` + "\n",
	} {
		if texts[path] != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, texts[path], want)
		}
	}
	hook := func(client string) string {
		return `{"hooks":[{"command":"fleetlinehook` + client + flag + `","type":"command"}]}`
	}
	for path, want := range map[string]string{ // without white space
		".claude/settings.json": `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"date"}]},` + hook("claude-code") + `]},"model":"x"}`,
		".cursor/hooks.json":    `{"version":1,"hooks":{"sessionStart":[{"command":"fleetlinehookcursor` + flag + `"}]}}`,
		".gemini/settings.json": `{"mcpServers":{"fleetline":{"args":["mcp","` + flag + `"],"command":"fleetline"}},"hooks":{"SessionStart":[` + hook("gemini") + `]}}`,
	} {
		if got := strings.Join(strings.Fields(texts[path]), ""); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}
	if _, changed := setUp(t, dir, project); len(changed) > 0 {
		t.Errorf("a second run changed %v", changed)
	}

	if err := os.Remove(filepath.Join(dir, repository.ProjectFile)); err != nil {
		t.Fatal(err)
	}
	const next = "copy-ba9876543210"
	renamed, _ := setUp(t, dir, next)
	for path, text := range texts {
		if renamed[path] != strings.ReplaceAll(text, project, next) {
			t.Errorf("under a new project, %s is\n%s", path, renamed[path])
		}
	}
}

func TestAFileThatCannotBeMergedIsRefused(t *testing.T) {
	refused := func(dir, path string) {
		t.Helper()
		if _, err := repository.Plan(repository.Repository{Root: dir, Project: project}, repository.Clients()); err == nil || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s gave the error %v", path, err)
		}
	}
	for _, file := range [][2]string{
		{".mcp.json", `{"mcpServers": {`}, {".mcp.json", `[]`}, {".mcp.json", "\xff\xfe{\x00}\x00"}, {".cursor/mcp.json", `{"mcpServers": 1}`},
		{".claude/settings.json", `{"hooks": {"SessionStart": {}}}`}, {".codex/config.toml", `model = `}, {".codex/config.toml", `mcp_servers = {}`},
	} {
		dir := t.TempDir()
		save(t, dir, file[0], file[1])
		refused(dir, file[0])
	}
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, ".claude")); err != nil {
		t.Fatal(err)
	}
	refused(dir, ".claude/settings.json")
}
