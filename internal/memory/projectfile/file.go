// Package projectfile moves a project's memory between an instance and a file, as a client of the API.
//
// The file is NDJSON: a header, a line for each record, and a trailer that
// counts them, by which a file cut short is told from a whole one. The MCP
// memory server's file and mem0's memories can be imported too.
package projectfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	format = "fleetline-project-v1"
	// maxLineBytes leaves one record able to travel in a batch of its own.
	maxLineBytes = 2*memory.PageBytes - 1024
)

// line is one line of the file.
type line struct {
	Format        string `json:"format,omitzero"`
	memory.Record `json:",embed"`
	Total         *int `json:"total_records,omitzero"`
}

// Counts says how much was moved.
type Counts struct {
	Chunks    int `json:"chunks"`
	Claims    int `json:"claims"`
	Conflicts int `json:"conflicts"`
	// Present counts the claims and conflicts that an import found in place.
	Present int `json:"already_present,omitzero"`
	// ChunksKept counts the chunks that an import left out, since the project has another version of their source.
	ChunksKept int `json:"chunks_kept,omitzero"`
	// Secrets counts the claims and conflicts from which something like a secret was left out.
	Secrets int `json:"secrets_removed,omitzero"`
	// Deleted counts the memories that mem0 marks as deleted, which are left out.
	Deleted int `json:"deleted_left_out,omitzero"`
	// Personal counts mem0's memories that are private to their users.
	Personal int `json:"private_to_users,omitzero"`
	// MorePages says that the file is one page of mem0's memories, and not the last.
	MorePages bool `json:"more_pages,omitzero"`
}

// scan checks a file's records and passes each, with its JSON, to visit, which must not keep that. Its own errors name the line.
func scan(file io.Reader, visit func(record memory.Record, text []byte) error) error {
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLineBytes)
	lines.Split(chunk.SplitLines)
	var progress progress
	number := 1
	for ; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		record, err := progress.read(text)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if record != (memory.Record{}) {
			if err := visit(record, text); err != nil {
				return err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is over the limit of %d bytes", number, maxLineBytes)
	case err == nil && !progress.ended:
		return errors.New("the file is empty or cut short, since no line counts its records; export the project again")
	default:
		return err
	}
}

// progress is how far a file has been read.
type progress struct {
	begun, ended bool
	records      int
}

// read returns a line's record, which is empty for the header and the trailer.
func (p *progress) read(text []byte) (memory.Record, error) {
	var parsed line
	err := wire.Decode(text, &parsed)
	switch {
	case !p.begun && (err != nil || parsed != line{Format: format}):
		err = fmt.Errorf(`an export starts with {"format":%q}; for other NDJSON use `+"`fleetline ingest`", format)
	case err != nil:
		err = errors.New(fault.From(err).Detail)
	case p.ended:
		err = errors.New("the export has ended already; import one file at a time")
	case !p.begun:
		p.begun = true
	case parsed.Total != nil && parsed.Record == memory.Record{}:
		if p.ended = true; *parsed.Total != p.records {
			err = fmt.Errorf("total_records is %d, but the file holds %d", *parsed.Total, p.records)
		}
	default:
		p.records++
		err = parsed.Check()
	}
	return parsed.Record, err
}
