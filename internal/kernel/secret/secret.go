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

var (
	keyStart = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	keyEnd   = regexp.MustCompile(`-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	keyData  = regexp.MustCompile(`[A-Za-z0-9+/=]{40,}`)
	// keyFiller is any other line of a private key: a short or blank one, however it is quoted, or a header such as Proc-Type.
	keyFiller = regexp.MustCompile(`^\W*[A-Za-z0-9+/=]*(\\n)?\W*$|^\W*(Proc-Type|DEK-Info|Version|Comment):`)
)

// Remove returns text with a Placeholder for each credential in it. The lines keep their numbers.
func Remove(text string) (clean string, found []Finding) {
	lines := strings.Split(text, "\n")
	var nearby cueScan
	for i := range lines {
		if strings.Contains(lines[i], "-----BEGIN") && removeKeys(lines[i:]) {
			found = append(found, Finding{"a private key", i + 1})
		}
		lower := strings.ToLower(lines[i])
		for _, p := range patterns {
			if !hasAny(lower, p.hints) {
				continue
			}
			if without := p.removeFrom(lines[i]); without != lines[i] {
				lines[i], found = without, append(found, Finding{p.kind, i + 1})
			}
		}
		if without := nearby.removeFrom(lines[i], lower); without != lines[i] {
			lines[i], found = without, append(found, Finding{"a password or key", i + 1})
		}
	}
	if found == nil {
		return text, nil
	}
	return strings.Join(lines, "\n"), found
}

func hasAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// removeKeys blanks the private keys that start in the first line, and reports whether there were any.
// A BEGIN line with no key after it stays: manuals and parsers are full of them.
func removeKeys(lines []string) (removed bool) {
	var clean strings.Builder
	rest := lines[0]
	for start := keyStart.FindStringIndex(rest); start != nil; start = keyStart.FindStringIndex(rest) {
		before, key, after := rest[:start[0]], rest[start[0]:], ""
		end := keyEnd.FindStringIndex(key)
		if end != nil {
			key, after = key[:end[1]], key[end[1]:]
		}
		continues := end == nil && removeKeyLines(lines[1:])
		if continues || keyData.MatchString(key) {
			key, removed = Placeholder, true
		}
		clean.WriteString(before + key)
		rest = after
	}
	lines[0] = clean.String() + rest
	return removed
}

// removeKeyLines blanks the lines that carry on a private key, to its END or, if it was cut off, to its last data.
func removeKeyLines(lines []string) (removed bool) {
	count := 0
	for i, line := range lines {
		if end := keyEnd.FindStringIndex(line); end != nil {
			if count == 0 && !keyData.MatchString(line[:end[0]]) {
				return false
			}
			clear(lines[:i])
			lines[i] = line[end[1]:]
			return true
		}
		if keyData.MatchString(line) {
			count = i + 1
		} else if !keyFiller.MatchString(line) {
			break
		}
	}
	clear(lines[:count])
	return count > 0
}

func (p pattern) removeFrom(line string) string {
	var clean strings.Builder
	copied := 0
	for _, match := range p.expression.FindAllStringSubmatchIndex(line, -1) {
		if start, end := match[len(match)-2], match[len(match)-1]; p.isSecret(line[start:end]) {
			clean.WriteString(line[copied:start] + Placeholder)
			copied = end
		}
	}
	return clean.String() + line[copied:]
}
