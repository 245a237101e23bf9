package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/kernel/secret"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// maxFileBytes is far above what people write by hand. A larger file is data.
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

// lfsPointer starts what git leaves in place of a large file that it has not downloaded.
const lfsPointer = "version https://git-lfs.github.com/spec/"

// Provenance is the extra of a chunk that was cut from a file.
type Provenance struct {
	FirstLine    int    `json:"source_line_start"`
	LastLine     int    `json:"source_line_end"`
	Heading      string `json:"heading,omitempty"`
	chunk.Origin `json:",embed"`
	URL          string `json:"source_url,omitempty"`
}

// A document is a file's text, or else why it was left out.
type document struct {
	text    string
	origin  chunk.Origin
	omitted omission
	reason  string
}

func leftOut(omitted omission, reason string) document {
	return document{omitted: omitted, reason: reason}
}

func cannotRead(err error) document {
	return leftOut(omitUnreadable, fmt.Sprintf("it cannot be read (%v)", cmp.Or(errors.Unwrap(err), err)))
}

// read returns a file's text with its secrets still in it.
func (w *walker) read(filePath string, entry fs.DirEntry, allowSecrets bool) document {
	const isGenerated = "it is a lock file or generated; name it to ingest it"
	_, secretInName := secret.Remove(w.sourceID(filePath))
	generated := hasGeneratedName(filePath) || w.checkout != nil && w.checkout.generated[filePath]
	info, err := entry.Info()
	switch {
	case !utf8.ValidString(filePath) || strings.ContainsFunc(filePath, unicode.IsControl) || strings.TrimSpace(filePath) != filePath:
		return leftOut(omitNotText, "its name has control characters, outer spaces or bytes that are not UTF-8")
	case !allowSecrets && (hasSecretName(filePath) || secretInName != nil):
		return leftOut(omitSecret, "its name suggests that it holds secrets")
	case generated && filePath != w.start():
		return leftOut(omitGenerated, isGenerated)
	case err != nil:
		return cannotRead(err)
	case !info.Mode().IsRegular():
		return leftOut(omitNotText, "it is a link or a special file")
	case info.Size() > maxFileBytes:
		return leftOut(omitNotText, fmt.Sprintf("it is over %d MiB", maxFileBytes>>20))
	}
	text, err := readText(w.Files, filePath)
	generated = generated || hasGeneratedNotice(text)
	switch {
	case err != nil:
		return cannotRead(err)
	case strings.ContainsRune(text, 0):
		return leftOut(omitNotText, "it is binary, or UTF-16 without a byte order mark")
	case !utf8.ValidString(text):
		return leftOut(omitNotText, "it is not UTF-8 or UTF-16; if it is text, save it as UTF-8")
	case strings.HasPrefix(text, lfsPointer):
		return leftOut(omitNotText, "Git LFS has not downloaded it")
	case generated && filePath != w.start():
		return leftOut(omitGenerated, isGenerated)
	}
	origin := chunk.Origin{Folder: w.folder(), Time: info.ModTime().UTC(), Named: generated || w.startIgnored}
	if c := w.checkout; c != nil && c.revision != "" {
		origin.Revision, origin.Branch, origin.Time, origin.Pushed = c.revision, c.branch, c.committedAt, c.pushed
		origin.Modified = !c.committed[filePath]
	}
	return document{text: text, origin: origin}
}

func readText(files fs.FS, filePath string) (string, error) {
	data, err := fs.ReadFile(files, filePath)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	return lineEndings.Replace(string(data)), err
}

func (t Tree) records(filePath string, file document, cited citedTexts) ([]chunk.Record, error) {
	source, passages := cut(filePath, file.text, cited)
	records := make([]chunk.Record, len(passages))
	for i, p := range passages {
		provenance := Provenance{FirstLine: p.firstLine, LastLine: p.lastLine, Heading: p.heading, Origin: file.origin}
		if t.checkout != nil {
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

func cut(filePath, text string, cited citedTexts) (source string, passages []passage) {
	name := strings.ToLower(path.Base(filePath))
	if slices.Contains(markdownExtensions, path.Ext(name)) {
		return sourceMarkdown, splitMarkdown(text, cited)
	}
	passages = cited.splitAround(strings.Split(text, "\n"), 1)
	isScript := slices.Contains(scriptNames, name) || strings.HasPrefix(text, "#!")
	if slices.Contains(textExtensions, path.Ext(name)) && !isScript {
		return sourceText, passages
	}
	return sourceCode, passages
}
