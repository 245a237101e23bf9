package search

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// maxBatchBytes bounds one transaction, and the postings that it holds in memory.
const maxBatchBytes = 1 << 20

// largeImportBytes is the size from which an import and the cached contents would not fit in memory together.
const largeImportBytes = 24 << 20

const maxRedactionsShown = 1000

// Ingested is the reply to an import.
type Ingested struct {
	Upserted       int               `json:"upserted" doc:"Every record of the import."`
	Unchanged      int               `json:"unchanged" doc:"Those of them that were already stored as given."`
	TenantID       string            `json:"tenant_id"`
	Project        string            `json:"project"`
	EmbeddingModel string            `json:"embedding_model"`
	PendingVectors int               `json:"pending_vectors" doc:"The records that are not yet embedded. Their words can be searched already."`
	SecretsRemoved []chunk.Redaction `json:"secrets_removed,omitempty" doc:"The first 1,000 credentials that were not stored."`
	// Kept counts the records that ImportOptions.KeepStored left out.
	Kept int `json:"-"`
}

// ImportOptions change what an import accepts. The zero value takes credentials out of the records.
type ImportOptions struct {
	AllowSecrets bool
	// KeepStored leaves a chunk that the project has as it is.
	KeepStored bool
	Basis      Basis
}

// Import ingests an NDJSON stream of the given size, which is negative if it is unknown.
func (s *Service) Import(ctx context.Context, caller scope.Caller, input io.Reader, size int64, options ImportOptions) (Ingested, error) {
	if size > chunk.MaxImportBytes {
		return Ingested{}, importTooLarge(chunk.MaxImportBytes, "bytes")
	}
	return s.ingest(ctx, caller, options, chunk.Scan(input))
}

// Ingest adds or replaces chunks. Of two records for one chunk, the later wins.
func (s *Service) Ingest(ctx context.Context, caller scope.Caller, records []chunk.Record, options ImportOptions) (Ingested, error) {
	return s.ingest(ctx, caller, options, func(yield func(chunk.Record, error) bool) {
		for i, record := range records {
			err := record.Check()
			if err != nil {
				err = fault.Field(fmt.Sprintf("record %d:", i+1), "%s", fault.From(err).Detail)
			}
			if !yield(record, err) {
				return
			}
		}
	})
}

// ingest checks every record before it writes any. It then commits batch by batch, and
// each batch is searchable once committed. After a failure, the same import again finishes the job.
func (s *Service) ingest(ctx context.Context, caller scope.Caller, options ImportOptions, records iter.Seq2[chunk.Record, error]) (Ingested, error) {
	var rows []Row
	var redactions []chunk.Redaction
	heldBytes, resume := 0, func() {}
	defer func() { resume() }()
	for record, err := range records {
		if err != nil {
			return Ingested{}, err
		}
		if len(rows) == chunk.MaxRecords {
			return Ingested{}, importTooLarge(chunk.MaxRecords, "records")
		}
		if !options.AllowSecrets {
			removed, err := record.RemoveSecrets()
			if err != nil {
				return Ingested{}, fault.Field(fmt.Sprintf("record %d:", len(rows)+1), "%s", fault.From(err).Detail)
			}
			redactions = append(redactions, removed[:min(len(removed), maxRedactionsShown-len(redactions))]...)
		}
		row, err := newRow(record, caller.Agent)
		if err != nil {
			return Ingested{}, err
		}
		rows = append(rows, row)
		wasSmall := heldBytes < largeImportBytes
		if heldBytes += len(row.Text) + len(row.Metadata); wasSmall && heldBytes >= largeImportBytes {
			resume = s.cache.suspendContents()
		}
	}
	if len(rows) == 0 {
		return Ingested{}, fault.New(fault.Invalid, "empty_import", "there are no records; send one JSON object on each line")
	}

	serving, err := s.modelOf(ctx, caller)
	if err != nil {
		return Ingested{}, err
	}
	reply := Ingested{Upserted: len(rows), TenantID: caller.Tenant, Project: caller.Project, EmbeddingModel: serving.identity, SecretsRemoved: redactions}
	if reply.PendingVectors, err = s.attachVectors(ctx, caller, rows, serving); err != nil {
		return Ingested{}, err
	}
	if reply.PendingVectors > 0 {
		defer s.wakeWorker()
	}
	for len(rows) > 0 {
		batch := rows[:batchLength(rows)]
		written, kept, err := s.upsert(ctx, caller, batch, serving.identity, options)
		if err != nil {
			return Ingested{}, err
		}
		reply.Unchanged += len(batch) - written - kept
		reply.Kept += kept
		clear(batch) // frees its text for the batches to come
		rows = rows[len(batch):]
	}
	return reply, nil
}

// attachVectors gives each row the vector that the project already has for its text, wherever that text
// stood. A fast model embeds the rest at once. With a slow one they stay pending, and are counted.
// It comes before the first write, which may replace the chunks that hold those vectors.
func (s *Service) attachVectors(ctx context.Context, caller scope.Caller, rows []Row, serving projectModel) (pending int, err error) {
	hashes := make([]string, len(rows))
	for i, row := range rows {
		hashes[i] = row.SHA256
	}
	var known map[string]vector.Packed
	err = s.store.View(ctx, caller, func(reader Reader) (err error) {
		known, err = reader.KnownVectors(ctx, hashes, serving.identity)
		return err
	})
	if err != nil {
		return 0, err
	}
	for i, row := range rows {
		if known[row.SHA256] == nil && serving.isFast() {
			known[row.SHA256] = vector.Pack(serving.embedder.Embed(row.Text))
		}
		if rows[i].Vector = known[row.SHA256]; rows[i].Vector == nil {
			pending++
		}
	}
	return pending, nil
}

func importTooLarge(limit int, unit string) error {
	return fault.New(fault.TooLarge, "import_too_large",
		"an import holds at most %d %s; split it, or use `fleetline ingest`, which does", limit, unit)
}

func newRow(record chunk.Record, agent string) (Row, error) {
	metadata, err := wire.Marshal(record.Metadata)
	if err != nil {
		return Row{}, fmt.Errorf("encode a record's metadata: %w", err)
	}
	textHash := chunk.HashText(record.Text)
	fingerprint := sha256.Sum256(append([]byte(textHash), metadata...))
	return Row{
		Coordinates: chunk.Coordinates{
			ChunkID: record.ID(), SourceConfigID: record.SourceConfigID, Source: record.Source, SourceID: record.SourceID, SHA256: textHash,
		},
		Version: Version{Fingerprint: fingerprint[:]},
		Index:   record.ChunkIndex, Text: record.Text, Metadata: metadata, Agent: agent,
	}, nil
}

// batchLength returns how many of the first rows make one batch, in which no chunk comes twice.
func batchLength(rows []Row) int {
	taken, bytes := map[string]bool{}, 0
	for i, row := range rows {
		if i == segment.MaxEntries || bytes >= maxBatchBytes || taken[row.ChunkID] {
			return i
		}
		taken[row.ChunkID] = true
		bytes += len(row.Text) + len(row.Metadata)
	}
	return len(rows)
}
