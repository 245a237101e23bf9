package projectfile

import (
	"bufio"
	"context"
	"io"
	"net/url"
	"strconv"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
)

// Export writes the client's project to file, one page in memory at a time.
func Export(ctx context.Context, api client.Client, file io.Writer, withPrivate bool) (counts Counts, err error) {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(file)
	write := func(next line) {
		encoded, _ := wire.Marshal(next) // it was JSON a moment ago
		_, _ = out.Write(append(encoded, '\n'))
	}
	write(line{Format: format})
	for cursor, more := "", true; more; more = cursor != "" {
		query := url.Values{"cursor": {cursor}, "include_private": {strconv.FormatBool(withPrivate)}}
		page, err := client.Get[memory.ExportPage](ctx, api, "/v1/export?"+query.Encode())
		if err != nil {
			return counts, err
		}
		for _, record := range page.Records {
			write(line{Record: record})
			switch {
			case record.Chunk != nil:
				counts.Chunks++
			case record.Claim != nil:
				counts.Claims++
			default:
				counts.Conflicts++
			}
		}
		cursor = page.Cursor
	}
	write(line{Total: new(counts.Chunks + counts.Claims + counts.Conflicts)})
	return counts, out.Flush()
}
