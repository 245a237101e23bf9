package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// nearWords is how far a password may stand from the word that gives it away.
const nearWords = 10

var (
	cueHints = []string{"login", "logon", "log in", "sign in", "sign-in", "cred", "passw", "passphrase", "username"}
	cue      = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:log(?:ins?|on| in(?:to)?)|sign[ -]in|cred(?:ential)?s|credential|passw(?:ords?|d)|passphrase|username)(?:$|[^a-z])`)
	word     = regexp.MustCompile("[^\\s\"'`|]+")
	// label is what may stand before a password in the same word, as in app:, admin/ or CREDS=app:.
	label = regexp.MustCompile(`^[(*]*(?:(?:[A-Za-z][a-z_.@-]+|[A-Z_]{2,})\d*[:=/])*`)
	// idLabel ends the text before an id or a hash.
	idLabel = regexp.MustCompile(`(?:(?i:(?:^|[^a-z])(?:u?id|hash|digest|checksum|fingerprint|salt|nonce|sha\d*|commit|build|request|trace|ticket|version))|[a-z]I[Dd])` +
		`(?: is| was)?\W*$`)
	// idForm is an id with its kind in front, a hexadecimal number, an address, a file's name, or escaped bytes.
	idForm   = regexp.MustCompile(`^[a-z]{2,}\d*[_-]|^(?:0x)?[[:xdigit:]-]+$|^[.~]*/|\.[a-z]{2,4}$|\\|%[[:xdigit:]]{2}.*%[[:xdigit:]]{2}`)
	nameWord = regexp.MustCompile(`[A-Za-z][a-z]{3,}`)
)

// cueScan removes random words that stand near a word for credentials: on its line, or on the lines that follow.
type cueScan struct {
	// wordsLeft is how many of the coming words are near the last cue.
	wordsLeft int
}

func (s *cueScan) removeFrom(line, lower string) string {
	var cues [][]int
	if hasAny(lower, cueHints) {
		cues = cue.FindAllStringIndex(line, -1)
	}
	if cues == nil && s.wordsLeft == 0 {
		return line
	}
	words := word.FindAllStringIndex(line, -1)
	near := make([]bool, len(words))
	for i, at := range words {
		for len(cues) > 0 && cues[0][0]+1 < at[1] {
			cues, s.wordsLeft = cues[1:], nearWords+1
			copy(near[max(0, i-nearWords):i], slices.Repeat([]bool{true}, nearWords))
		}
		near[i], s.wordsLeft = s.wordsLeft > 0, max(0, s.wordsLeft-1)
	}
	var clean strings.Builder
	copied := 0
	for i, at := range words {
		if !near[i] || at[1]-at[0] < shortestRandom || strings.Count(line[at[0]:at[1]], "/") > 1 { // a path
			continue
		}
		start := at[0] + len(label.FindString(line[at[0]:at[1]]))
		value := strings.TrimRight(line[start:at[1]], ".,;:)*")
		if looksRandom(value) && isReal(value) && !idForm.MatchString(value) && !idLabel.MatchString(line[max(0, start-24):start]) {
			clean.WriteString(line[copied:start] + Placeholder)
			copied = start + len(value)
		}
	}
	return clean.String() + line[copied:]
}

// A longer random word is a hash or encoded data.
const shortestRandom, longestRandom = 8, 40

// looksRandom wants both cases, and more changes between capitals, small letters and digits than a name has.
func looksRandom(value string) bool {
	if len(value) < shortestRandom || len(value) > longestRandom || value == strings.ToLower(value) || value == strings.ToUpper(value) {
		return false
	}
	changes, last, beforeLast := 0, ' ', ' '
	for _, r := range value {
		switch {
		case unicode.IsDigit(r) && unicode.IsLetter(last), unicode.IsLetter(r) && unicode.IsDigit(last),
			unicode.IsUpper(r) && unicode.IsLower(last), unicode.IsLower(r) && unicode.IsUpper(last) && unicode.IsUpper(beforeLast),
			(unicode.IsLetter(r) || unicode.IsDigit(r)) && strings.ContainsRune("!#$%&*+?@^~", last):
			changes++
		}
		last, beforeLast = r, last
	}
	inWords := len(strings.Join(nameWord.FindAllString(value, -1), ""))
	return changes >= 4 && changes*4 >= len(value) && inWords*2 < len(value)
}
