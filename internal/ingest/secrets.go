package ingest

import (
	"fmt"
	"path"
	"regexp"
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

// secretPatterns find credentials in text. Where a pattern has a group, that is the value,
// and it counts only if it looks generated: manuals are full of "password = PASSWORD".
var secretPatterns = []struct {
	kind    string
	pattern *regexp.Regexp
}{
	{"a private key", regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----`)},
	{"an AWS access key", regexp.MustCompile(`A[KS]IA[A-Z0-9]{16}\b`)},
	{"an access token", regexp.MustCompile(
		`\b((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|AIza|hf_|npm_|flk_)[\w-]{24,})`)},
	{"a signed token", regexp.MustCompile(`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`)},
	{"a password in a URL", regexp.MustCompile(`://[^\s:/@]*:([^\s/@]{6,})@`)},
	{"a password or key", regexp.MustCompile(
		`(?i)(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)["']?[ \t]*(?::?=|:)[ \t]*["']?([^\s"',;.]{12,})`)},
}

// likelySecret says why a file seems to hold a credential, without repeating it. It returns "" if it does not.
func likelySecret(filePath, text string) string {
	if name := path.Base(filePath); secretFileName.MatchString(name) && !templateFileName.MatchString(name) {
		return "its name suggests that it holds secrets"
	}
	for _, secret := range secretPatterns {
		for _, match := range secret.pattern.FindAllStringSubmatchIndex(text, -1) {
			hasValue := len(match) > 2
			if hasValue && !looksGenerated(text[match[2]:match[3]]) || !hasValue && placeholder.MatchString(text[match[0]:match[1]]) {
				continue
			}
			line := 1 + strings.Count(text[:match[0]], "\n")
			return fmt.Sprintf("line %d looks like a secret (%s)", line, secret.kind)
		}
	}
	return ""
}

func looksGenerated(value string) bool {
	return strings.ContainsAny(value, "0123456789") && !placeholder.MatchString(value) && !identifier.MatchString(value)
}
