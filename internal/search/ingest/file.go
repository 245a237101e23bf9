package ingest

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// maxFileBytes is far above what people write by hand. Larger files are data or generated.
const maxFileBytes = 8 << 20

// The sources that files become.
const (
	sourceMarkdown = "markdown"
	sourceText     = "text"
	sourceCode     = "code"
)

var (
	markdownExtensions = []string{".md", ".markdown", ".mdown", ".mdx"}
	textExtensions     = []string{"", ".txt", ".text", ".rst", ".adoc", ".org", ".log", ".csv", ".tsv"}
	scriptNames        = []string{"makefile", "dockerfile", "justfile"}

	lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Provenance is the extra of a chunk that was cut from a file.
type Provenance struct {
	FirstLine int    `json:"source_line_start"`
	LastLine  int    `json:"source_line_end"`
	Heading   string `json:"heading,omitempty"`
	Revision  string `json:"source_revision,omitempty"`
	// Modified says that the file is not as Revision has it, which is why it has no URL.
	Modified bool   `json:"source_modified,omitzero"`
	URL      string `json:"source_url,omitempty"`
}

// read returns a file's text, or the reason to skip it.
func (t Tree) read(filePath string, entry fs.DirEntry) (text, skip string, err error) {
	if !utf8.ValidString(filePath) || strings.ContainsFunc(filePath, unicode.IsControl) || strings.TrimSpace(filePath) != filePath {
		return "", "its name has control characters, outer spaces or bytes that are not UTF-8", nil
	}
	if !entry.Type().IsRegular() {
		return "", "it is a link or a special file", nil
	}
	info, err := entry.Info()
	if err != nil {
		return "", "", err
	}
	if info.Size() > maxFileBytes {
		return "", fmt.Sprintf("it is over %d MiB", maxFileBytes>>20), nil
	}
	text, err = readText(t.Files, filePath)
	switch {
	case err != nil:
		return "", "", err
	case strings.ContainsRune(text, 0):
		return "", "it is binary, or UTF-16 without a byte order mark", nil
	case !utf8.ValidString(text):
		return "", "it is not UTF-8 or UTF-16; if it is text, save it as UTF-8", nil
	case t.AllowSecrets:
		return text, "", nil
	default:
		return text, likelySecret(filePath, text), nil
	}
}

func readText(files fs.FS, filePath string) (string, error) {
	data, err := fs.ReadFile(files, filePath)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	return lineEndings.Replace(string(data)), err
}

func (t Tree) records(filePath, text string) ([]chunk.Record, error) {
	source, passages := cut(filePath, text)
	records := make([]chunk.Record, len(passages))
	for i, p := range passages {
		provenance := Provenance{FirstLine: p.firstLine, LastLine: p.lastLine, Heading: p.heading}
		if t.checkout != nil && t.checkout.revision != "" {
			provenance.Revision = t.checkout.revision
			provenance.Modified = !t.checkout.committed[filePath]
			provenance.URL = t.checkout.link(filePath, p)
		}
		extra, err := wire.Marshal(provenance)
		if err != nil {
			return nil, err
		}
		records[i] = chunk.Record{
			Source: source, SourceID: t.sourceID(filePath), SourceConfigID: t.Collection, ChunkIndex: uint32(i), Text: p.text,
			Metadata: chunk.Metadata{Links: chunk.Links{FilePath: t.sourceID(filePath)}, Extra: extra},
		}
		if err := records[i].Check(); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func cut(filePath, text string) (source string, passages []passage) {
	name := strings.ToLower(path.Base(filePath))
	if slices.Contains(markdownExtensions, path.Ext(name)) {
		return sourceMarkdown, splitMarkdown(text)
	}
	passages = splitLines(strings.Split(text, "\n"), 1)
	isScript := slices.Contains(scriptNames, name) || strings.HasPrefix(text, "#!")
	if slices.Contains(textExtensions, path.Ext(name)) && !isScript {
		return sourceText, passages
	}
	return sourceCode, passages
}
