package memory

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	// MaxImportRecords bounds one batch of an import.
	MaxImportRecords = 500
	// FirstDerivedID starts the ids that follow from what a claim says, and so name the same claim whatever its time.
	// Fourteen digits are clear of the nine that recorded claims have, and make a collision unlikely.
	FirstDerivedID ID = 1e13
	// keysPerFinish is how many keys one transaction judges at the end of an import.
	keysPerFinish = 200
)

// ImportBatch is part of an import.
type ImportBatch struct {
	Records []Record `json:"records,omitempty"`
	// Finish waits for the last batch, since an earlier one may hold only one side of a conflict.
	Finish bool `json:"finish,omitzero" doc:"Judge the imported keys. Send it after the last batch, until the reply says finished."`
	// ReplaceChunks is off by default, since the project's version may be newer than the export's.
	ReplaceChunks bool `json:"replace_chunks,omitzero" doc:"Take the batch's version of a chunk that the project has."`
}

// Imported counts what a batch added.
type Imported struct {
	Chunks     int  `json:"chunks"`
	Claims     int  `json:"claims"`
	Conflicts  int  `json:"conflicts"`
	Present    int  `json:"already_present" doc:"Claims and conflicts that the project had, and keeps as they are."`
	ChunksKept int  `json:"chunks_kept,omitzero" doc:"Chunks that the project has in another version, which stays. They are not counted in chunks."`
	Secrets    int  `json:"secrets_removed,omitzero" doc:"Claims and conflicts from which something like a secret was left out."`
	Finished   bool `json:"finished"`
}

// Import adds exported records to the caller's project, with their own ids,
// authors and times. Sending a batch again changes nothing.
func (s *Service) Import(ctx context.Context, caller scope.Caller, batch ImportBatch) (done Imported, err error) {
	if len(batch.Records) > MaxImportRecords {
		return done, fault.Field("records", "has %d entries; the limit for one batch is %d", len(batch.Records), MaxImportRecords)
	}
	var chunks []chunk.Record
	secrets := 0
	for i := range batch.Records {
		if err := batch.Records[i].Check(); err != nil {
			return done, fault.Field(fmt.Sprintf("records[%d]:", i), "%s", fault.From(err).Detail)
		}
		if batch.Records[i].removeSecrets() {
			secrets++
		}
		if found := batch.Records[i].Chunk; found != nil {
			chunks = append(chunks, *found)
		}
	}
	if len(chunks) < len(batch.Records) {
		if done, err = s.importHistories(ctx, caller, batch.Records); err != nil {
			return done, err
		}
	}
	done.Secrets = secrets
	if len(chunks) > 0 {
		ingested, err := s.Search.Ingest(ctx, caller, chunks, search.ImportOptions{KeepStored: !batch.ReplaceChunks})
		if err != nil {
			return done, err
		}
		done.Chunks, done.ChunksKept = len(chunks)-ingested.Kept, ingested.Kept
	}
	if batch.Finish {
		done.Finished, err = s.judgeImported(ctx, caller)
	}
	return done, err
}

func (s *Service) importHistories(ctx context.Context, caller scope.Caller, records []Record) (done Imported, err error) {
	texts := make([]search.ClaimText, len(records))
	for i, record := range records {
		if claim := record.Claim; claim != nil && claim.Text != "" {
			texts[i] = search.ClaimText{Text: claim.Text, Keywords: claim.draft().keywords()}
		}
	}
	prepared, err := s.Search.PrepareClaims(ctx, caller, texts)
	if err != nil {
		return done, err
	}
	err = transact(ctx, s.Store, caller, "import", s.Now, func(e *edit) (err error) {
		done = Imported{}
		for i, record := range records {
			var added bool
			var count *int
			switch {
			case record.Claim != nil:
				count = &done.Claims
				added, err = e.importClaim(ctx, *record.Claim, prepared[i])
			case record.Conflict != nil:
				count = &done.Conflicts
				added, err = e.importConflict(ctx, *record.Conflict)
			default:
				continue
			}
			if err != nil {
				return err
			}
			if !added {
				count = &done.Present
			}
			*count++
		}
		return nil
	})
	return done, err
}

func idTaken(entity string, id ID) error {
	return fault.New(fault.Conflict, "id_taken", "this project has a different %s with the id %s; import into a new project", entity, id)
}

// importClaim leaves a claim that is there as it is, so an old export cannot bring back what has been forgotten.
func (e *edit) importClaim(ctx context.Context, claim ClaimRecord, prepared search.PreparedClaim) (added bool, err error) {
	existing, err := e.tx.Everyone().Claims(ctx, ClaimFilter{IDs: []ID{claim.ID}, Abridge: true})
	if err != nil {
		return false, err
	}
	if len(existing) > 0 {
		if claim.ID < FirstDerivedID && !existing[0].CreatedAt.Equal(claim.CreatedAt) {
			return false, idTaken("claim", claim.ID)
		}
		return false, nil
	}

	key, erased := claim.Key(), claim.last().State == Forgotten
	if key.whole() {
		e.tx.SetUnjudged(key, true)
	}
	for _, change := range claim.History {
		// Watchers must not take old events for news, so these have a type of their own.
		ledgerEvent := e.newEvent("claim.imported", claim.ID, claim.PrivateTo(), change.facts())
		if change.Revision == 1 {
			if err := e.tx.AddClaim(claim.Statement, erased, ledgerEvent.ID); err != nil {
				return false, err
			}
		}
		if err := e.writeClaimEvent(key.String(), change, ledgerEvent); err != nil {
			return false, err
		}
	}
	if erased {
		return true, nil
	}
	if last := claim.last(); !last.State.current() {
		e.tx.HideClaim(claim.ID, last.At)
	}
	return true, e.tx.IndexClaim(ctx, claim.Statement, prepared)
}

func (e *edit) importConflict(ctx context.Context, conflict ConflictRecord) (added bool, err error) {
	existing, err := e.tx.Everyone().Conflicts(ctx, ConflictFilter{IDs: append([]ID{conflict.ID}, conflict.Replaces...), WithReplaced: true})
	if err != nil {
		return false, err
	}
	for _, found := range existing {
		switch {
		case found.ID == conflict.ID && found.DetectedAt.Equal(*asStored(&conflict.DetectedAt)):
			return false, nil
		case found.ID == conflict.ID:
			return false, idTaken("conflict", conflict.ID)
		case found.ReplacedBy != 0:
			conflict.Replaces = slices.DeleteFunc(slices.Clone(conflict.Replaces), func(id ID) bool { return id == found.ID })
		}
	}
	if conflict.Key().whole() {
		e.tx.SetUnjudged(conflict.Key(), true)
	}
	for _, change := range conflict.History {
		if err := e.writeConflictEvent(conflict.Lineage, change, "conflict.imported"); err != nil {
			return false, err
		}
	}
	return true, nil
}

// judgeImported updates the conflicts of some of the keys that imports have added to.
// For an unedited export, imported into an empty project under the same rules, nothing changes.
func (s *Service) judgeImported(ctx context.Context, caller scope.Caller) (finished bool, err error) {
	keys, err := s.Store.Reader(caller, View{}).Keys(ctx, Key{}, true, keysPerFinish)
	if err != nil {
		return false, err
	}
	err = transact(ctx, s.Store, caller, "import", s.Now, func(e *edit) error {
		for _, key := range keys {
			e.tx.SetUnjudged(key, false)
			if err := e.updateConflicts(ctx, key); err != nil {
				return err
			}
		}
		return nil
	})
	return len(keys) < keysPerFinish, err
}
