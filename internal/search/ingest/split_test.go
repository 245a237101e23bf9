package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func outline(passages []passage) (lines []string) {
	for _, p := range passages {
		lines = append(lines, fmt.Sprintf("%d-%d %s", p.firstLine, p.lastLine, p.heading))
	}
	return lines
}

func TestMarkdownIsCutByHeading(t *testing.T) {
	cases := map[string]struct {
		document string
		want     []string
	}{
		"nested":            {"intro\n\n# A\none\n## B\ntwo\n\n# C #\nthree\n", []string{"1-1 ", "3-4 A", "5-6 A > B", "8-9 C"}},
		"underlined":        {"A\n===\none\n\nB\n---\ntwo", []string{"1-3 A", "5-7 A > B"}},
		"comment in code":   {"# A\n```sh\n# not a heading\n```\n", []string{"1-4 A"}},
		"heading in quote":  {"# A\n> # quoted\n", []string{"1-2 A"}},
		"bare heading":      {"# A\n\n## B\ntext\n", []string{"1-4 A > B"}},
		"skipped level":     {"# A\none\n### C\ntwo\n## B\nthree", []string{"1-2 A", "3-4 A > C", "5-6 A > B"}},
		"front matter":      {"---\ntitle: T\n---\n# A\ntext\n", []string{"1-3 ", "4-5 A"}},
		"empty heading":     {"#\n## B\ntext\n", []string{"1-3 B"}},
		"nothing but space": {"\n \n", nil},
	}
	for name, c := range cases {
		if got := outline(splitMarkdown(c.document, nil)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLongTextIsCutBetweenParagraphs(t *testing.T) {
	paragraph := strings.Repeat(strings.Repeat("x", 99)+"\n", 8) + "\n"
	got := outline(splitLines(strings.Split(strings.Repeat(paragraph, 3), "\n"), 1))
	if want := []string{"1-17 ", "19-26 "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPassagesKeepAllTextAndNameTheirLines(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"", " ", "# Title", "## Part", "---", "===", "```", "> # quote", "- item", "\ttabbed", "#",
		strings.Repeat("word ", 120), strings.Repeat("word ", 900), strings.Repeat("数据库", 700), strings.Repeat(" ", 2100) + "x",
	})
	withoutSpace := func(text string) string { return strings.Join(strings.Fields(text), "") }
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 0, 20).Draw(t, "lines")
		document := strings.Join(lines, "\n")
		_, passages := cut(rapid.SampledFrom([]string{"a.md", "a.go"}).Draw(t, "name"), document, nil)
		var all strings.Builder
		for _, p := range passages {
			if isBlank(p.text) || len(p.text) > maxPassageBytes || !utf8.ValidString(p.text) {
				t.Fatalf("unusable passage %q", p.text)
			}
			if !strings.Contains(strings.Join(lines[p.firstLine-1:p.lastLine], "\n"), p.text) {
				t.Fatalf("lines %d-%d do not hold %q", p.firstLine, p.lastLine, p.text)
			}
			all.WriteString(p.text)
		}
		if withoutSpace(all.String()) != withoutSpace(document) {
			t.Fatal("text was lost or repeated")
		}
	})
}
