package ingest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	// maxTitleChars limits a heading, which each of its passages repeats.
	maxTitleChars = 200
	// maxParsedLineBytes limits how much of a line is parsed, because deeply nested quotes and lists take quadratic time.
	maxParsedLineBytes = 4000
)

// frontMatter would otherwise read as a rule followed by an underlined heading.
var frontMatter = regexp.MustCompile(`\A---\n(?:.+\n)+?---\n`)

// A section runs from one heading to the next.
type section struct {
	start   int // index of its first line
	heading string
}

// splitMarkdown gives each section its own passages.
func splitMarkdown(document string, cited citedTexts) []passage {
	lines := strings.Split(document, "\n")
	sections := append(findSections(lines), section{start: len(lines)})
	var passages []passage
	for i, current := range sections[:len(sections)-1] {
		body := lines[current.start:sections[i+1].start]
		parts := splitLines(body, current.start+1)
		// A section that fits one passage stays whole, so anything added under its heading changes what was cited.
		if len(parts) > 1 {
			parts = cited.splitAround(body, current.start+1)
		}
		for _, found := range parts {
			found.heading = current.heading
			passages = append(passages, found)
		}
	}
	return passages
}

func findSections(lines []string) []section {
	var source []byte
	for _, line := range lines {
		source = append(append(source, line[:min(len(line), maxParsedLineBytes)]...), '\n')
	}
	reader := text.NewReader(source)
	for range bytes.Count(frontMatter.Find(source), []byte("\n")) {
		reader.AdvanceLine()
	}
	// Only blocks matter here, so inline markup is left unparsed.
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(reader)

	sections := []section{{}}
	var titles [6]string // by level
	line, offset := 0, 0
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		heading, isHeading := node.(*ast.Heading)
		if !isHeading || heading.Lines().Len() == 0 {
			continue
		}
		start := heading.Lines().At(0).Start
		line += bytes.Count(source[offset:start], []byte("\n"))
		offset = start

		clear(titles[heading.Level:])
		title := strings.Join(strings.Fields(string(heading.Lines().Value(source))), " ")
		titles[heading.Level-1] = fmt.Sprintf("%.*s", maxTitleChars, title)
		trail := strings.Join(slices.DeleteFunc(slices.Clone(titles[:]), isBlank), " > ")

		// A heading with no text of its own stays with the one under it.
		if previous, bare := node.PreviousSibling().(*ast.Heading); bare && previous.Level < heading.Level {
			sections[len(sections)-1].heading = trail
		} else {
			sections = append(sections, section{start: line, heading: trail})
		}
	}
	return sections
}
