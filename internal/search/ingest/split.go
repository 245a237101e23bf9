package ingest

import (
	"cmp"
	"iter"
	"strings"
	"unicode/utf8"
)

// maxPassageBytes is about as much as the embedding model reads of a text.
const maxPassageBytes = 2000

// A passage is a run of a file's lines, exactly as they stand there.
type passage struct {
	text      string
	firstLine int // from 1
	lastLine  int
	heading   string // the Markdown headings above it, outermost first
}

// splitLines cuts lines, of which the first is number firstLine, into passages.
// It cuts between paragraphs where it can, and inside a line only when that line alone is too long.
func splitLines(lines []string, firstLine int) []passage {
	var passages []passage
	for start := 0; start < len(lines); {
		if isBlank(lines[start]) {
			start++
			continue
		}
		count := linesToTake(lines[start:])
		for text := range cutLongText(strings.Join(lines[start:start+count], "\n")) {
			passages = append(passages, passage{text: text, firstLine: firstLine + start, lastLine: firstLine + start + count - 1})
		}
		start += count
	}
	return passages
}

// linesToTake says how many lines make the next passage: at least one, and ending on one with text.
func linesToTake(lines []string) int {
	size, lastText, lastParagraph := len(lines[0]), 1, 0
	for i := 1; i < len(lines); i++ {
		// A break in the first quarter would leave a tiny passage, such as a heading without its text.
		if isBlank(lines[i]) && size > maxPassageBytes/4 {
			lastParagraph = lastText
		}
		if size += len("\n") + len(lines[i]); size > maxPassageBytes {
			return cmp.Or(lastParagraph, lastText)
		}
		if !isBlank(lines[i]) {
			lastText = i + 1
		}
	}
	return lastText
}

// cutLongText yields text in parts that fit a passage, cut after a space where there is one.
func cutLongText(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := len(text)
			if end > maxPassageBytes {
				end = cmp.Or(strings.LastIndexAny(text[:maxPassageBytes], " \t")+1, maxPassageBytes)
				for !utf8.RuneStart(text[end]) {
					end--
				}
			}
			if !isBlank(text[:end]) && !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
