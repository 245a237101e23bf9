// Package ingest is the client's side of an import: it turns files, folders and NDJSON into
// checked records, sends them in batches, and removes the chunks that it can show to be stale.
//
// Every stored file records its [chunk.Origin]. A sync compares that with its own tree (sync.go), and
// replaces or removes the file only if the tree is newer (newer.go) and the file has really gone (missing.go).
package ingest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// Options change what an import takes. The zero value is safe.
type Options struct {
	// Exclude holds .gitignore patterns of files to pass over. What is stored for those files stays.
	Exclude []string
	// AllowSecrets stores credentials, and the files that are named like them.
	AllowSecrets bool
	// Force also makes the changes that would be held back.
	Force bool
}

// An Import gathers all of its input before it sends any, so that bad input writes nothing.
// Records wait in a temporary file, the spool, so their size is not limited by memory.
type Import struct {
	api     client.Client
	options Options
	plan
	// given holds the NDJSON records, which are part of every plan.
	given []givenRecord

	spoolFile  *os.File
	spoolBytes int64
	// sentBefore holds the digests of records that an earlier import sent, which need not be sent again if their text is stored.
	sentBefore map[digest]bool
}

// A plan is what an import will write and remove.
type plan struct {
	trees  []Tree
	stored map[string]*stored // by the collection that a tree asks for
	// basis is from before any of that was read. The server refuses the plan's writes if it has changed since.
	basis string

	toSend []span
	// current holds the ids of the chunks that the input has. Those in replaced are removed, unless they are current.
	current  map[string]bool
	replaced []string
	sent     map[digest]bool

	summary Summary
}

func newPlan() plan {
	return plan{stored: map[string]*stored{}, current: map[string]bool{}, sent: map[digest]bool{}}
}

type givenRecord struct {
	chunkID string
	at      span
	secrets []chunk.Redaction
}

type digest = [sha256.Size]byte

// A span is one record's place in the spool.
type span struct {
	offset int64
	bytes  int
	digest digest
}

// New returns an empty import, which the caller must close.
func New(api client.Client, options Options) (*Import, error) {
	file, err := os.CreateTemp("", "fleetline-import-")
	if err != nil {
		return nil, err
	}
	i := &Import{api: api, options: options, spoolFile: file, plan: newPlan()}
	// Without a name, the file is gone however the process ends.
	return i, os.Remove(file.Name())
}

// Close frees the temporary file.
func (i *Import) Close() error { return i.spoolFile.Close() }

// Len returns the number of records to send.
func (i *Import) Len() int { return len(i.toSend) }

// AddNDJSON adds records in the API's own format. An error names its line in input.
func (i *Import) AddNDJSON(input io.Reader) error {
	count := 0
	for record, err := range chunk.Scan(input) {
		if err != nil {
			return err
		}
		given := givenRecord{chunkID: record.ID()}
		if count++; !i.options.AllowSecrets {
			if given.secrets, err = record.RemoveSecrets(); err != nil {
				return fmt.Errorf("record %d: %w", count, err)
			}
		}
		if i.current[given.chunkID] {
			return fmt.Errorf("chunk %d of %q is in an earlier input too", record.ChunkIndex, record.SourceID)
		}
		if given.at, err = i.spool(record); err != nil {
			return err
		}
		i.given = append(i.given, given)
		i.acceptRecord(given)
	}
	if count == 0 {
		return errors.New("there are no records in it")
	}
	return nil
}

func (i *Import) acceptRecord(record givenRecord) {
	i.current[record.chunkID], i.toSend = true, append(i.toSend, record.at)
	i.summary.SecretsRemoved = append(i.summary.SecretsRemoved, record.secrets...)
}

// planAgain judges the trees against what is stored now.
func (i *Import) planAgain(ctx context.Context) error {
	trees := i.trees
	i.plan = newPlan()
	for _, record := range i.given {
		i.acceptRecord(record)
	}
	for _, tree := range trees {
		if err := i.AddTree(ctx, tree); err != nil {
			return err
		}
	}
	return nil
}

func (i *Import) spool(record chunk.Record) (span, error) {
	line, err := wire.Marshal(record)
	if err != nil {
		return span{}, err
	}
	if len(line) > chunk.MaxLineBytes {
		return span{}, fmt.Errorf("chunk %d of %q is over %d bytes with its defaults filled in", record.ChunkIndex, record.SourceID, chunk.MaxLineBytes)
	}
	at := span{offset: i.spoolBytes, digest: sha256.Sum256(line)}
	at.bytes, err = i.spoolFile.Write(append(line, '\n'))
	i.spoolBytes += int64(at.bytes)
	return at, err
}

// acceptFile makes a local file the current version, in place of the stored ones. The action is empty
// if its text is stored already, and its records then are sent only if write is set.
func (i *Import) acceptFile(sourceID string, local *localFile, stored []*version, action Action, write bool) {
	if len(local.chunkIDs) > 0 && i.current[local.chunkIDs[0]] {
		return // an earlier tree had it too
	}
	if len(local.records) > 0 {
		i.summary.Files++
	}
	if action != "" {
		i.summary.Changes = append(i.summary.Changes, Change{Path: sourceID, Action: action})
	}
	for _, old := range stored {
		if write || old.collection != local.collection {
			i.replaced = append(i.replaced, old.chunkIDs...)
		}
	}
	for n, at := range local.records {
		if write && (action != "" || !i.sentBefore[at.digest]) {
			i.toSend = append(i.toSend, at)
		}
		i.current[local.chunkIDs[n]], i.sent[at.digest] = true, write
	}
	for _, found := range local.secrets {
		i.summary.SecretsRemoved = append(i.summary.SecretsRemoved, chunk.Redaction{SourceID: sourceID, Line: found.Line, Kind: found.Kind})
	}
}

func (i *Import) removeFile(sourceID string, stored *version) {
	i.summary.Changes = append(i.summary.Changes, Change{Path: sourceID, Action: Remove})
	i.replaced = append(i.replaced, stored.chunkIDs...)
}
