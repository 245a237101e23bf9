package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A pattern finds one kind of credential in a line. Its expression's last group is the secret, or else the whole match is.
type pattern struct {
	kind string
	// hints are in lower case. A line with none of them is spared the much slower expression.
	hints      []string
	expression *regexp.Regexp
	// isSecret tells a real value from what manuals and code put in its place.
	isSecret func(value string) bool
}

var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "xoxb-", "xoxp-", "xoxa-", "xapp-",
	"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "aiza", "gocspx-", "hf_", "npm_", "pypi-ag", "dop_v1_", "shpat_", "dckr_pat_", "flk_",
}

const (
	// credentialName leaves out the ":secret:" of an ARN, which says where a secret is kept.
	credentialName = `(?i)(?:password|passwd|passphrase|[_-]pass|[_-]pwd|(?:^|[^:])secret|token|` +
		`(?:api|access|account|secret|private|signing|encryption|master)[ _-]?key)(?:[ _-]?(?:base|value|prod|production|live|\d))?`
	passwordName = `(?i)pass(?:word|wd|phrase)`
	// assigned follows a name in code, YAML, JSON, and JSON that is itself quoted.
	assigned = `\\?["']?\]?[ \t]*(?::?=|=>|:)[ \t]*`
	whose    = `(?: (?:for|of|on|to|in)(?: [^\s,;:]*[^\s,;:.]){1,5}?)?`
	// statedWithVerb follows a name in a sentence: "for the staging database is", or "was changed to".
	statedWithVerb = whose + `[ \t]+(?:is|was|has been)(?: now| still)?(?: (?:set|reset|changed|rotated|updated) to)?:?`
	// stated may also be the end of a label, bold or not.
	stated = `(?:(?:\*\*|__):|:(?:\*\*|__)|` + whose + `:|` + statedWithVerb + `)[ \t]+`
	quote  = "\\\\?[\"'`]"
	// quotedValue may hold any punctuation. bareValue ends where a sentence or a list could go on.
	quotedValue = "([^\\s\"'`\\\\]{8,})"
	bareValue   = "([^\\s\"'`,;\\\\]{7,}[^\\s\"'`,;\\\\.:)}\\]])"
)

var (
	credentialHints = []string{"pass", "pwd", "secret", "token", "key"}
	passwordHints   = []string{"passw", "passphrase"}

	patterns = []pattern{
		{"an AWS access key", []string{"akia", "asia"}, regexp.MustCompile(`\bA[KS]IA[A-Z0-9]{16}\b`), isReal},
		{"an access token", tokenPrefixes, regexp.MustCompile(`(?i)(?:\b|\\n)((?:` + strings.Join(tokenPrefixes, "|") + `)[\w-]{20,})`), isToken},
		{"an access token", []string{"sg.", "ya29."}, regexp.MustCompile(`\b(?:SG\.[\w-]{22}|ya29)\.[\w.-]{40,}`), isReal},
		{"a signed token", []string{".eyj"}, regexp.MustCompile(`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`), isReal},
		{"a password in a URL", []string{"://"}, regexp.MustCompile(`://[^\s:/@"']*:([^\s/"']{6,})@`), isURLPassword},
		{"a webhook's address", []string{"hooks.slack.com", "/api/webhooks/"},
			regexp.MustCompile(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})`), isToken},
		{"an access token", []string{"bearer", "authorization"},
			regexp.MustCompile(`(?i)(?:\bbearer|authorization\W{1,5}(?:basic|token))[ \t]+([\w.~+/=-]{16,})`), isToken},
		{"a password or key", credentialHints, regexp.MustCompile(credentialName + assigned + quote + quotedValue), isPassword},
		{"a password or key", credentialHints, regexp.MustCompile(credentialName + assigned + bareValue), isBarePassword},
		{"a password or key", credentialHints, regexp.MustCompile(credentialName + `>([^\s<]{8,})</`), isPassword},
		{"a password or key", []string{"--"}, regexp.MustCompile(`--(?:password|token|api-key)[ \t]+["']?` + bareValue), isBarePassword},
		{"a password or key", credentialHints, regexp.MustCompile(credentialName + stated + "[\"'`]?" + bareValue), isPasswordInProse},
		{"a password or key", passwordHints, regexp.MustCompile(passwordName + `(?:` + assigned + `|` + stated + `)(?:` + quote + `)?` + bareValue), isLongWord},
		{"a password or key", passwordHints, regexp.MustCompile(passwordName + statedWithVerb + "[ \t]+[\"'`]?" + bareValue), isJoinedWords},
		{"a password or key", []string{"login", "cred"},
			regexp.MustCompile(`(?i)\b(?:login|credentials|creds)` + whose + `(?::| is| are| with| as):? [\w.@-]+(?: / |:)` + bareValue), isPasswordInProse},
		{"a password or key", []string{"curl"}, regexp.MustCompile(`curl\b.* (?:-u|--user)[ =]?["']?[^\s:]+:` + bareValue), isBarePassword},
		{"a password or key", []string{"mysql", "mariadb"}, regexp.MustCompile(`(?:mysql|mariadb)[^|;&\n]* -p["']?` + bareValue), isBarePassword},
	}

	example = regexp.MustCompile(`(?i)example|placeholder|changeme|your|xxxx|\.\.\.|…|\*\*\*|^[$%<{\[]|\$[{(]|\{\{|\{\w*\}|<\w+>`)
	// codeName is a name or a path in code, such as ed25519PublicKey, oauth2.Token or /run/secrets/db1.
	codeName = regexp.MustCompile(`^[&*!]*(_*[A-Za-z][a-z]+[0-9]*([A-Z_][a-z]{2,}[0-9]*)+|[A-Z]+[0-9]*(_[A-Z]*[0-9]*)+|` +
		`[A-Za-z_]\w{0,23}((\.|::|->)[A-Za-z_]\w{0,31})+)$|^(https?://|arn:|[.~]*/[a-z_.-]+/)`)
	// call is code that gets the value from elsewhere, such as sha256(text) or keys[0].
	call = regexp.MustCompile(`^[&*!(]*[\w.:]*[(\[{<]`)
	// term says what sort of key or token it is, such as argon2id, AES-256-GCM, base64-encoded or 128000tokens.
	term = regexp.MustCompile(`(?i)^(argon2|pbkdf2|aes|sha|hmac|rsa|ecdsa|ed25519|x25519|secp|x?chacha20|base64|base32|oauth2|rfc)` +
		`[_-]?\d{0,4}[a-z]{0,4}\d?([_-][a-z]*\d{0,4})*$|^\d+[km]?-?(bits?|bytes?|char(acter)?s?|tokens?|seconds?|minutes?|hours?|days?)$`)
	caseShift = regexp.MustCompile(`[a-z][A-Z]`)
	longWord  = regexp.MustCompile(`[a-z]{5}`)
	// longLetters is longer than any ordinary word but those that longOrdinary matches.
	longLetters  = regexp.MustCompile(`^[A-Za-z][a-z]{14,}[!?]*$`)
	longOrdinary = regexp.MustCompile(`^[A-Za-z]{0,18}(ly|ed|ing|ble|ions?|ive|ous|[ae]nt|[ae]nce|al|ic|ness|ity|ory|forward|worthy|proof)[!?]*$`)
	// joinedWords is a passphrase such as CorrectHorseBattery or correct-horse-battery-staple.
	joinedWords = regexp.MustCompile(`^(([A-Z][a-z]{2,}){3,}|[A-Za-z]{4,}(-[A-Za-z]{4,}){3,})[!?]*$`)
	// aboutSecret marks a name or a stand-in, such as mysecretpassword.
	aboutSecret = regexp.MustCompile(`(?i)passw|passphrase|secret|credential|generated|default|redacted`)
	// standIns are what manuals write for the password in a URL.
	standIns = []string{"password", "passwd", "secret", "postgres", "token", "pass"}
)

func isReal(value string) bool { return !example.MatchString(value) }

// isToken wants digits or ragged capitals, which a hyphenated phrase such as sk-learn-compatible-estimators lacks.
func isToken(value string) bool { return isReal(value) && looksGenerated(value) }

func isPassword(value string) bool {
	return isToken(value) && !codeName.MatchString(value) && !term.MatchString(value)
}

func isBarePassword(value string) bool { return isPassword(value) && !call.MatchString(value) }

// isPasswordInProse passes over a name in one case, as in "the secret for the API is in-vault-2".
func isPasswordInProse(value string) bool {
	isName := strings.ContainsAny(value, "-/") && len(value) < 24 && (value == strings.ToLower(value) || value == strings.ToUpper(value))
	return isBarePassword(value) && !isName
}

func isLongWord(value string) bool {
	return longLetters.MatchString(value) && !longOrdinary.MatchString(value) && isReal(value) && !aboutSecret.MatchString(value)
}

func isJoinedWords(value string) bool {
	return joinedWords.MatchString(value) && isReal(value) && !aboutSecret.MatchString(value)
}

// isURLPassword needs no digits, since that place in a URL holds nothing but a password.
func isURLPassword(value string) bool {
	isStandIn := slices.ContainsFunc(standIns, func(word string) bool { return strings.HasSuffix(strings.ToLower(value), word) })
	return isReal(value) && !isStandIn
}

func looksGenerated(value string) bool {
	if strings.ContainsAny(value, "0123456789") {
		return strings.ToLower(value) != strings.ToUpper(value) // it has a letter too
	}
	return len(caseShift.FindAllString(value, 5)) == 5 && !longWord.MatchString(value)
}
