package projectfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
)

// headerBytes is how far into a file an export's header is looked for.
const headerBytes = 4096

var exportHeader = regexp.MustCompile(`^\s*\{\s*"format"\s*:`)

// ImportOptions change what an import takes from its file.
type ImportOptions struct {
	// Share lets the whole project read what mem0 kept for each user.
	Share bool
	// ReplaceChunks takes the export's version of a file that the project has.
	ReplaceChunks bool
}

// Import checks the whole file, and then adds it to the client's project in batches. It tells an export
// from another program's file by its content. After a failure, the same import again finishes the job.
func Import(ctx context.Context, api client.Client, input io.Reader, options ImportOptions) (Counts, error) {
	text := bufio.NewReaderSize(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), headerBytes)
	start, err := text.Peek(headerBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Counts{}, err
	}
	upload := &upload{api: api, batch: client.ImportBatch{ReplaceChunks: options.ReplaceChunks}}
	if exportHeader.Match(start) {
		err = upload.addExport(ctx, text)
	} else {
		err = upload.addForeign(ctx, text, options)
	}
	upload.batch.Finish = true
	for err == nil && !upload.finished {
		err = upload.send(ctx)
	}
	if err != nil && upload.counts.Chunks+upload.counts.Claims+upload.counts.Conflicts > 0 {
		err = fmt.Errorf("%w; part of the file is in, and importing it again adds the rest", err)
	}
	return upload.counts, err
}

func (u *upload) addExport(ctx context.Context, input io.Reader) error {
	// The input is read twice, and may be a pipe.
	file, err := os.CreateTemp("", "fleetline-import-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	sources, err := newComparison(ctx, u.api)
	if err != nil {
		return err
	}
	err = scan(io.TeeReader(input, file), func(record memory.Record, _ []byte) error {
		if record.Chunk == nil {
			return nil
		}
		return sources.match(record.Chunk)
	})
	if err != nil {
		return fmt.Errorf("%w; nothing was written", err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	err = scan(file, func(record memory.Record, text []byte) error {
		switch {
		case record.Chunk == nil:
		case u.batch.ReplaceChunks:
			sources.noteReplaced(record.Chunk)
		case sources.differs(record.Chunk):
			u.counts.ChunksKept++
			return nil
		}
		return u.add(ctx, text)
	})
	if err != nil || !u.batch.ReplaceChunks {
		return err
	}
	return sources.removeLeftovers(ctx, u.api)
}

func (u *upload) addForeign(ctx context.Context, input io.Reader, options ImportOptions) error {
	converted, err := convert(input, time.Now().UTC().Truncate(time.Microsecond), options)
	if err != nil {
		return fmt.Errorf("%w; nothing was written", err)
	}
	u.counts.Deleted, u.counts.MorePages = converted.deleted, converted.morePages
	for _, claim := range converted.claims {
		if claim.PrivateTo() != "" {
			u.counts.Personal++
		}
		record, err := wire.Marshal(memory.Record{Claim: &claim})
		if err == nil {
			err = u.add(ctx, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// upload gathers records into batches, and sends each as it fills.
type upload struct {
	api        client.Client
	batch      client.ImportBatch
	batchBytes int
	counts     Counts
	finished   bool
}

func (u *upload) add(ctx context.Context, record []byte) error {
	if len(u.batch.Records) == memory.MaxImportRecords || (u.batchBytes > 0 && u.batchBytes+len(record) > memory.PageBytes) {
		if err := u.send(ctx); err != nil {
			return err
		}
	}
	u.batch.Records, u.batchBytes = append(u.batch.Records, slices.Clone(record)), u.batchBytes+len(record)
	return nil
}

func (u *upload) send(ctx context.Context) error {
	added, err := u.api.ImportRecords(ctx, u.batch)
	u.batch.Records, u.batchBytes, u.finished = nil, 0, added.Finished
	u.counts.Chunks += added.Chunks
	u.counts.ChunksKept += added.ChunksKept
	u.counts.Claims += added.Claims
	u.counts.Conflicts += added.Conflicts
	u.counts.Present += added.AlreadyPresent
	u.counts.Secrets += added.SecretsRemoved
	return err
}
