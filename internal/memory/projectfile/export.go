package projectfile

import (
	"bufio"
	"context"
	"io"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Export writes the client's project to file, one page in memory at a time.
func Export(ctx context.Context, api client.Client, file io.Writer, withPrivate bool) (counts Counts, err error) {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(file)
	write := func(next line) {
		encoded, _ := wire.Marshal(next) // a string or a number always encodes
		_, _ = out.Write(append(encoded, '\n'))
	}
	write(line{Format: format})
	for record, err := range api.AllExportRecords(ctx, client.ListExportRecordsOptions{IncludePrivate: withPrivate}) {
		// A record is written as it came, and decoded only to be counted.
		kind, err := client.Decode[struct {
			Chunk *struct{} `json:"chunk"`
			Claim *struct{} `json:"claim"`
		}](record, err)
		if err != nil {
			return counts, err
		}
		_, _ = out.Write(append(record, '\n'))
		switch {
		case kind.Chunk != nil:
			counts.Chunks++
		case kind.Claim != nil:
			counts.Claims++
		default:
			counts.Conflicts++
		}
	}
	write(line{Total: new(counts.Chunks + counts.Claims + counts.Conflicts)})
	return counts, out.Flush()
}
