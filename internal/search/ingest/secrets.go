package ingest

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	secretFileName = regexp.MustCompile(`(?i)^(` +
		`\.env(\..+|rc)?|.+\.env|\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)|` +
		`.+\.(pem|key|p12|pfx|jks|keystore|tfstate|tfvars)|(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt))?|` +
		`connection\.json|kubeconfig)$`)
	templateFileName = regexp.MustCompile(`(?i)\.(example|sample|template|dist)\b`)
	placeholder      = regexp.MustCompile(`(?i)example|placeholder|changeme|your|xxxx|\.\.\.|[$<{%*(\[]`)
	// identifier is a name in code, such as ed25519PublicKey.
	identifier = regexp.MustCompile(`^[a-z]+[0-9]*([A-Z_][a-z]{2,}[0-9]*)+$`)
)

var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-",
	"sk-", "sk_live_", "rk_live_", "aiza", "hf_", "npm_", "flk_",
}

// A secretPattern finds one kind of credential in a line.
type secretPattern struct {
	kind string
	// hints, in lower case, spare nearly all lines the much slower pattern.
	hints []string
	// A group in the pattern is the value, which counts only if it looks generated:
	// manuals are full of "password = PASSWORD".
	pattern *regexp.Regexp
}

var secretPatterns = []secretPattern{
	{"a private key", []string{"-----begin"}, regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----`)},
	{"an AWS access key", []string{"akia", "asia"}, regexp.MustCompile(`A[KS]IA[A-Z0-9]{16}\b`)},
	{"an access token", tokenPrefixes, regexp.MustCompile(`(?i)\b(?:` + strings.Join(tokenPrefixes, "|") + `)([\w-]{20,})`)},
	{"a signed token", []string{".eyj"}, regexp.MustCompile(`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`)},
	{"a password in a URL", []string{"://"}, regexp.MustCompile(`://[^\s:/@]*:([^\s/@]{6,})@`)},
	{"a password or key", []string{"passw", "secret", "token", "key"}, regexp.MustCompile(
		`(?i)(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)["']?[ \t]*(?::?=|:)[ \t]*["']?([^\s"',;.]{12,})`)},
}

// likelySecret says why a file seems to hold a credential, without repeating it. It returns "" if it does not.
func likelySecret(filePath, text string) string {
	if name := path.Base(filePath); secretFileName.MatchString(name) && !templateFileName.MatchString(name) {
		return "its name suggests that it holds secrets"
	}
	for i, line := range strings.Split(text, "\n") {
		lower := strings.ToLower(line)
		hinted := func(hint string) bool { return strings.Contains(lower, hint) }
		for _, secret := range secretPatterns {
			if slices.ContainsFunc(secret.hints, hinted) && secret.foundIn(line) {
				return fmt.Sprintf("line %d looks like a secret (%s)", i+1, secret.kind)
			}
		}
	}
	return ""
}

func (s secretPattern) foundIn(line string) bool {
	return slices.ContainsFunc(s.pattern.FindAllStringSubmatch(line, -1), func(match []string) bool {
		if len(match) > 1 {
			return looksGenerated(match[1])
		}
		return !placeholder.MatchString(match[0])
	})
}

func looksGenerated(value string) bool {
	return strings.ContainsAny(value, "0123456789") && !placeholder.MatchString(value) && !identifier.MatchString(value)
}
