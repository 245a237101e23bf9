package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// BestPassage cuts a text into passages of at most maxRunes, and returns the one that shows most
// of the query's words, with its index. Of equals, the first wins.
func (q Query) BestPassage(text string, maxRunes int) (index int, passage string) {
	if utf8.RuneCountInString(text) <= maxRunes {
		return 0, text
	}
	mostShown := -1
	for i := 0; text != "" && mostShown < len(q.roots); i++ {
		var candidate string
		candidate, text = cutPassage(text, maxRunes)
		if shown := q.wordsShown(candidate); shown > mostShown {
			index, passage, mostShown = i, candidate, shown
		}
	}
	return index, strings.TrimSpace(passage)
}

// wordsShown looks for substrings, which is rough but far quicker than stemming every hit.
func (q Query) wordsShown(text string) (shown int) {
	text = fold(simplify(text))
	for _, root := range q.roots {
		if strings.Contains(text, root) {
			shown++
		}
	}
	return shown
}

// cutPassage cuts at a space if there is one in the passage's second half.
func cutPassage(text string, maxRunes int) (passage, rest string) {
	runes, lastSpace := 0, 0
	for offset, r := range text {
		if unicode.IsSpace(r) && runes > maxRunes/2 {
			lastSpace = offset
		}
		if runes == maxRunes {
			if lastSpace > 0 {
				offset = lastSpace
			}
			return text[:offset], text[offset:]
		}
		runes++
	}
	return text, ""
}
