package ingest

import (
	"path"
	"regexp"
	"strings"
)

// toolFolders hold nothing that people wrote, whether or not a .gitignore says so.
const toolFolders = ".git\n.hg/\n.svn/\nnode_modules/\n.venv/\n__pycache__/\n.DS_Store\n"

// agentSettings are the files that `fleetline init` writes. They are no use in a search, and often hold tokens.
const agentSettings = `.fleetline.json
.mcp.json
**/.claude/settings*.json
**/.codex/config.toml
**/.codex/hooks.json
**/.cursor/mcp.json
**/.cursor/hooks.json
**/.gemini/settings.json
**/.vscode/mcp.json
`

// headerLines is how far into a file its generator's notice is looked for. A licence may come first.
const headerLines = 30

var (
	secretFileName = regexp.MustCompile(`(?i)^(` +
		`\.env(\..+|rc)?|.+\.env|\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)|` +
		`.+\.(pem|key|p12|pfx|jks|keystore|tfstate|tfvars)|(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt))?|` +
		`connection\.json|kubeconfig)$`)
	templateFileName = regexp.MustCompile(`(?i)\.(example|sample|template|dist)\b`)

	generatedFileName = regexp.MustCompile(`(?i)^(` +
		`.+\.(lock|lockb|lockfile|lock\.(json|hcl))|(package|pnpm)-lock\.(json|yaml)|npm-shrinkwrap\.json|go(\.work)?\.sum|package\.resolved|` +
		`.+\.(min\.(m?js|css)|(m?js|css)\.map|pb\.(go|cc|h)|tsbuildinfo)|.+_pb2(_grpc)?\.pyi?)$`)
	// generatedNotice is a comment that begins by saying so. Prose that only mentions such notices does not match.
	generatedNotice = regexp.MustCompile(`(?i)^\s*(//|#|/?\*+|--|;|<!--)[\s*/#!<-]*(` +
		`@generated\b|auto-generated>|(this (file|code) (is|was|has been) |code )?(auto-?|automatically )?generated\b.*\bdo not (edit|modify))`)
)

// hasSecretName reports whether a file's name says that all of it is secret.
func hasSecretName(filePath string) bool {
	name := path.Base(filePath)
	return secretFileName.MatchString(name) && !templateFileName.MatchString(name)
}

// hasGeneratedName reports whether a file's name marks it as a lock file or a tool's output.
func hasGeneratedName(filePath string) bool {
	return generatedFileName.MatchString(path.Base(filePath))
}

// hasGeneratedNotice reports whether a text's opening comments say that a tool wrote it.
func hasGeneratedNotice(text string) bool {
	lines := strings.SplitN(text, "\n", headerLines+1)
	for _, line := range lines[:min(len(lines), headerLines)] {
		if generatedNotice.MatchString(line) {
			return true
		}
		if !openingLine.MatchString(line) {
			break
		}
	}
	return false
}

// openingLine is blank or a comment.
var openingLine = regexp.MustCompile(`^\s*($|//|#|/?\*|--|;|<!--|<\?)`)
