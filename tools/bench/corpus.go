package main

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	minPassageWords = 12
	queryCount      = 330
	queryWords      = 8
)

// passage is a paragraph of a comment in Go's own source, as an ingest record.
type passage struct {
	Source     string `json:"source"`
	SourceID   string `json:"source_id"`
	ChunkIndex int    `json:"chunk_index"`
	Text       string `json:"text"`
}

type corpus struct {
	// passages are in a seeded order of files, so that any prefix is a fair sample.
	passages []passage
	// queries are the opening words of paragraphs that were held out.
	queries []string
}

func readCorpus(size int) (c corpus, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return c, err
	}
	source := filepath.Join(strings.TrimSpace(string(root)), "src") + string(filepath.Separator)
	var files []string
	err = filepath.WalkDir(source, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.Contains(path, "testdata") {
			files = append(files, path)
		}
		return err
	})
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })

	seen, holdOutEvery := map[string]bool{}, max(size/queryCount, 2)
	for _, path := range files {
		for index, words := range paragraphs(path) {
			text := strings.Join(words, " ")
			switch {
			case seen[text]:
			case len(c.passages) == size:
				return c, err
			case len(seen)%holdOutEvery == 0 && len(c.queries) < queryCount:
				c.queries = append(c.queries, strings.Join(words[:queryWords], " "))
			default:
				c.passages = append(c.passages, passage{"code", strings.TrimPrefix(path, source), index, text})
			}
			seen[text] = true
		}
	}
	return c, fmt.Errorf("%s has only %d passages; lower -passages", source, len(c.passages))
}

func paragraphs(path string) (found [][]string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, comment := range file.Comments {
		for paragraph := range strings.SplitSeq(comment.Text(), "\n\n") {
			if words := strings.Fields(paragraph); len(words) >= minPassageWords {
				found = append(found, words)
			}
		}
	}
	return found
}

func ndjson(passages []passage) client.File {
	var lines bytes.Buffer
	for _, p := range passages {
		line, _ := wire.Marshal(p) // strings and a number always encode
		lines.Write(append(line, '\n'))
	}
	return client.File{MediaType: "application/x-ndjson", Content: lines.Bytes()}
}
