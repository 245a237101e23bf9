package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strconv"
)

// String returns the id's digits, as [GetRequest] takes them.
func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Value encodes v as a claim's value. It panics if v cannot be JSON, as a channel or NaN cannot.
func Value(v any) json.RawMessage {
	encoded, err := marshal(v)
	if err != nil {
		panic(fmt.Sprintf("client.Value: %v", err))
	}
	return encoded
}

// CitationOf cites a chunk as it now stands, for a claim's Support.
func CitationOf(chunk Chunk) Citation {
	return Citation{SourceConfigID: chunk.SourceConfigID, Source: chunk.Source, SourceID: chunk.SourceID, ChunkID: chunk.ChunkID, ContentSHA256: chunk.SHA256}
}

// Content decodes the signed part of the reply, which is kept as bytes so that its hash can be checked.
func (r SignedReceipt) Content() (Receipt, error) {
	return Decode[Receipt](r.Receipt, nil)
}

// IngestChunks is [Client.Ingest] for records that are not in a file.
func (c Client) IngestChunks(ctx context.Context, records ...ChunkRecord) (Ingested, error) {
	var lines []byte
	for _, record := range records {
		line, err := marshal(record)
		if err != nil {
			return Ingested{}, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return c.Ingest(ctx, lines, IngestOptions{})
}

// AllClaims iterates over the claims on every page of [Client.Lookup].
func (c Client) AllClaims(ctx context.Context, request LookupRequest) iter.Seq2[Claim, error] {
	return paginate(request.Cursor, func(cursor string) ([]Claim, string, error) {
		request := request
		request.Cursor = cursor
		page, err := c.Lookup(ctx, request)
		return page.Data.Claims, page.Data.Cursor, err
	})
}

// AllConflicts iterates over the conflicts on every page of [Client.Conflicts].
func (c Client) AllConflicts(ctx context.Context, request ConflictsRequest) iter.Seq2[Conflict, error] {
	return paginate(request.Cursor, func(cursor string) ([]Conflict, string, error) {
		request := request
		request.Cursor = cursor
		page, err := c.Conflicts(ctx, request)
		return page.Data.Conflicts, page.Data.Cursor, err
	})
}

// AllHistory iterates over the changes on every page of [Client.History].
func (c Client) AllHistory(ctx context.Context, request HistoryRequest) iter.Seq2[ClaimEvent, error] {
	return paginate(request.Cursor, func(cursor string) ([]ClaimEvent, string, error) {
		request := request
		request.Cursor = cursor
		page, err := c.History(ctx, request)
		return page.Data.Events, page.Data.Cursor, err
	})
}

// PlanFile is [Client.PlanRoute] for the mission that [Client.ReadFile] returned. It sends file.Request as it
// stands, so that the planner judges all that the file said. Set file.Request["commit"] to true to book it.
func (c Client) PlanFile(ctx context.Context, file FileReply) (Route, error) {
	return call[Route](ctx, c, operation{method: http.MethodPost, path: "/v1/routes/plan", body: file.Request, repeat: repeatWithKey})
}
