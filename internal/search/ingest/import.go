// Package ingest is the client's side of an import: it turns files, folders and NDJSON into
// checked records, sends them in batches, and removes the chunks that a folder no longer has.
package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	// maxBatchBytes stays under a Lambda's 6 MB payload even when escaping doubles the body.
	maxBatchBytes = 2 << 20
	// maxBatchRecords keeps a request far inside API Gateway's 30 s, and the progress bar moving.
	maxBatchRecords = 2000
)

// An Import gathers all of its input before it sends any, so that bad input writes nothing.
// Records wait in a temporary file, so their size is not bounded by memory.
type Import struct {
	spool   *os.File
	batches []batch
	ids     map[string]bool
	trees   []Tree
	files   int
	skipped []Skip
}

// A batch is the next so many bytes of the spool.
type batch struct{ bytes, records int }

// A Skip is a file that was left out.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// New returns an empty import, which the caller must close.
func New() (*Import, error) {
	spool, err := os.CreateTemp("", "fleetline-import-")
	if err != nil {
		return nil, err
	}
	// Without a name, the file is gone however the process ends.
	return &Import{spool: spool, ids: map[string]bool{}}, os.Remove(spool.Name())
}

// Close frees the temporary file.
func (i *Import) Close() error { return i.spool.Close() }

// Len returns the number of records to send.
func (i *Import) Len() int { return len(i.ids) }

// Skipped lists the files that were left out, apart from ignored ones.
func (i *Import) Skipped() []Skip { return i.skipped }

// AddNDJSON adds records in the API's own format. An error names its line in input.
func (i *Import) AddNDJSON(input io.Reader) error {
	before := i.Len()
	for record, err := range chunk.Scan(input) {
		if err != nil {
			return err
		}
		if i.ids[record.ID()] {
			return fmt.Errorf("chunk %d of %q is in an earlier input too", record.ChunkIndex, record.SourceID)
		}
		if err := i.add(record); err != nil {
			return err
		}
	}
	if i.Len() == before {
		return errors.New("there are no records in it")
	}
	return nil
}

// AddTree adds a file or folder. Trees may overlap.
func (i *Import) AddTree(tree Tree) error {
	i.trees = append(i.trees, tree)
	return tree.walk(func(filePath string, entry fs.DirEntry) error {
		text, reason, err := tree.read(filePath, entry)
		if err != nil {
			return unreadable(tree.sourceID(filePath), err)
		}
		if reason != "" {
			i.skipped = append(i.skipped, Skip{Path: strings.ToValidUTF8(tree.sourceID(filePath), "?"), Reason: reason})
			return nil
		}
		records, err := tree.records(filePath, text)
		if err != nil {
			return fmt.Errorf("%s: %w", tree.sourceID(filePath), err)
		}
		if len(records) == 0 || i.ids[records[0].ID()] {
			return nil
		}
		i.files++
		for _, record := range records {
			if err := i.add(record); err != nil {
				return err
			}
		}
		return nil
	})
}

func (i *Import) add(record chunk.Record) error {
	line, err := wire.Marshal(record)
	if err != nil {
		return err
	}
	if len(line) > chunk.MaxLineBytes {
		return fmt.Errorf("chunk %d of %q is over %d bytes with its defaults filled in", record.ChunkIndex, record.SourceID, chunk.MaxLineBytes)
	}
	line = append(line, '\n')
	last := len(i.batches) - 1
	if last < 0 || i.batches[last].records == maxBatchRecords || i.batches[last].bytes+len(line) > maxBatchBytes {
		i.batches = append(i.batches, batch{})
		last++
	}
	i.batches[last].records++
	i.batches[last].bytes += len(line)
	i.ids[record.ID()] = true
	_, err = i.spool.Write(line)
	return err
}
