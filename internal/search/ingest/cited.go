package ingest

import (
	"strings"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

// citedTexts holds the hashes of the stored passages that claims cite, by their length in bytes.
//
// A citation follows its text by that hash. One line added to a file can shift every later cut,
// so a cited passage that is still in the file is cut out exactly as it was.
type citedTexts map[int]map[string]bool

func (c citedTexts) add(bytes int, hash string) {
	if c[bytes] == nil {
		c[bytes] = map[string]bool{}
	}
	c[bytes][hash] = true
}

// splitAround is splitLines, with each cited run of lines as a passage of its own.
func (c citedTexts) splitAround(lines []string, firstLine int) (passages []passage) {
	done := 0
	for start := 0; start < len(lines) && len(c) > 0; start++ {
		if end := c.endOfRun(lines, start); end > start {
			passages = append(passages, splitLines(lines[done:start], firstLine+done)...)
			passages = append(passages, splitLines(lines[start:end], firstLine+start)...)
			done, start = end, end-1
		}
	}
	return append(passages, splitLines(lines[done:], firstLine+done)...)
}

// endOfRun returns the index after the longest cited run of lines from start, or start if there is none.
// A short run must end its paragraph: a line added there may well change what it says.
func (c citedTexts) endOfRun(lines []string, start int) int {
	end, size := start, -len("\n")
	for i := start; i < len(lines) && !isBlank(lines[start]); i++ {
		if size += len("\n") + len(lines[i]); size > maxPassageBytes {
			break
		}
		isWhole := size > maxPassageBytes/2 || i+1 == len(lines) || isBlank(lines[i+1])
		if hashes := c[size]; hashes != nil && isWhole && hashes[chunk.HashText(strings.Join(lines[start:i+1], "\n"))] {
			end = i + 1
		}
	}
	return end
}
