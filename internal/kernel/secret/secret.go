// Package secret finds credentials in text, so that they are never stored.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Placeholder stands where a secret was.
const Placeholder = "[secret removed]"

// Finding says what was removed and from where, without repeating it.
type Finding struct {
	Kind string // such as "an access token"
	Line int    // from 1
}

var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-",
	"sk-", "sk_live_", "rk_live_", "aiza", "hf_", "npm_", "flk_",
}

// A pattern finds one kind of credential in a line.
type pattern struct {
	kind string
	// hints are in lower case. A line with none of them is spared the much slower expression.
	hints []string
	// A group in the expression is the secret itself, which counts only if it looks generated:
	// manuals are full of "password = PASSWORD".
	expression *regexp.Regexp
}

const credentialName = `(?i)(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)`

var (
	credentialHints = []string{"pass", "secret", "token", "key"}

	patterns = []pattern{
		{"an AWS access key", []string{"akia", "asia"}, regexp.MustCompile(`A[KS]IA[A-Z0-9]{16}\b`)},
		{"an access token", tokenPrefixes, regexp.MustCompile(`(?i)\b((?:` + strings.Join(tokenPrefixes, "|") + `)[\w-]{20,})`)},
		{"a signed token", []string{".eyj"}, regexp.MustCompile(`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`)},
		{"a password in a URL", []string{"://"}, regexp.MustCompile(`://[^\s:/@]*:([^\s/@]{6,})@`)},
		{"a webhook's address", []string{"hooks.slack.com"}, regexp.MustCompile(`hooks\.slack\.com/services/([\w/]{20,})`)},
		{"an access token", []string{"bearer"}, regexp.MustCompile(`(?i)\bbearer[ \t]+([\w.~+/=-]{20,})`)},
		{"a password or key", credentialHints, regexp.MustCompile(
			credentialName + "\\\\?[\"']?[ \t]*(?::?=|:)[ \t]*\\\\?[\"'`]?([^\\s\"'`,;.\\\\]{12,})")},
		{"a password or key", credentialHints, regexp.MustCompile(credentialName + "[ \t]+is[ \t]+[\"'`]?([^\\s\"'`,;.-]{10,})")},
	}

	keyStart = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	keyEnd   = regexp.MustCompile(`-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	// keyBody is a line inside a private key: base64, however it is quoted, or a header such as Proc-Type.
	keyBody = regexp.MustCompile(`[A-Za-z0-9+/=]{40,}|^\W*[A-Za-z0-9+/=]*(\\n)?\W*$|^\s*(Proc-Type|DEK-Info|Version|Comment):`)

	example = regexp.MustCompile(`(?i)example|placeholder|changeme|your|xxxx|\.\.\.|^[$%]|[<{*(\[]`)
	// identifier is a name in code, such as ed25519PublicKey.
	identifier = regexp.MustCompile(`^[a-z]+[0-9]*([A-Z_][a-z]{2,}[0-9]*)+$`)
)

// Remove returns text with a Placeholder for each credential in it. The lines keep their numbers.
func Remove(text string) (clean string, found []Finding) {
	lines := strings.Split(text, "\n")
	inKey := false
	for i, line := range lines {
		if inKey && (keyEnd.MatchString(line) || keyBody.MatchString(line)) {
			line, inKey = afterKey(line)
		} else {
			inKey = false
		}
		for strings.Contains(line, "-----BEGIN") {
			start := keyStart.FindStringIndex(line)
			if start == nil {
				break
			}
			var rest string
			rest, inKey = afterKey(line[start[1]:])
			line, found = line[:start[0]]+Placeholder+rest, append(found, Finding{"a private key", i + 1})
		}
		lower := strings.ToLower(line)
		for _, p := range patterns {
			if !slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
				continue
			}
			if without := p.removeFrom(line); without != line {
				line, found = without, append(found, Finding{p.kind, i + 1})
			}
		}
		lines[i] = line
	}
	if found == nil {
		return text, nil
	}
	return strings.Join(lines, "\n"), found
}

// afterKey returns what follows the end of a private key in a line, and whether the key goes on instead.
func afterKey(line string) (rest string, goesOn bool) {
	end := keyEnd.FindStringIndex(line)
	if end == nil {
		return "", true
	}
	return line[end[1]:], false
}

func (p pattern) removeFrom(line string) string {
	var clean strings.Builder
	copied := 0
	for _, match := range p.expression.FindAllStringSubmatchIndex(line, -1) {
		start, end := match[len(match)-2], match[len(match)-1]
		value, isGroup := line[start:end], len(match) > 2
		if example.MatchString(value) || (isGroup && !looksGenerated(value)) {
			continue
		}
		clean.WriteString(line[copied:start] + Placeholder)
		copied = end
	}
	return clean.String() + line[copied:]
}

func looksGenerated(value string) bool {
	return strings.ContainsAny(value, "0123456789") && !identifier.MatchString(value)
}
