package projectfile

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/memory"
)

// Import checks the whole file, and then adds it to the client's project in batches.
// After a failure, the same import again finishes the job.
func Import(ctx context.Context, api client.Client, input io.Reader) (Counts, error) {
	// The input is read twice, and may be a pipe.
	file, err := os.CreateTemp("", "fleetline-import-*")
	if err != nil {
		return Counts{}, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := scan(io.TeeReader(input, file), func([]byte) error { return nil }); err != nil {
		return Counts{}, fmt.Errorf("%w; nothing was written", err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return Counts{}, err
	}
	upload := upload{api: api}
	err = scan(file, func(record []byte) error { return upload.add(ctx, record) })
	upload.batch.Finish = true
	for err == nil && !upload.finished {
		err = upload.send(ctx)
	}
	if err != nil && upload.counts != (Counts{}) {
		err = fmt.Errorf("%w; part of the file is in, and importing it again adds the rest", err)
	}
	return upload.counts, err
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
	u.counts.Claims += added.Claims
	u.counts.Conflicts += added.Conflicts
	u.counts.Present += added.AlreadyPresent
	return err
}
