// Package seal is the ledger's public format, and what it takes to verify it
// with no server. The log is an RFC 6962 Merkle tree over RFC 8785 JSON.
package seal

import (
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Entry is an event at its place in a tenant's log. Its JSON is the tree's leaf,
// so a field that is added later must be omitted where it is empty.
type Entry struct {
	Tenant      string         `json:"tenant"`
	Position    int64          `json:"position"`
	ID          uuid.UUID      `json:"id"`
	Type        string         `json:"type"`
	SubjectID   string         `json:"subject_id"`
	Project     string         `json:"project"`
	Agent       string         `json:"agent"`
	Audience    event.Audience `json:"audience"`
	OccurredAt  time.Time      `json:"occurred_at"`
	CommittedAt time.Time      `json:"committed_at"`
	// CommitTimeEstimated says that the database kept no commit time, so that
	// CommittedAt is its clock at the transaction's last write.
	CommitTimeEstimated bool     `json:"commit_time_estimated,omitzero"`
	Facts               wire.Raw `json:"facts"`
	// RowHashes maps each history row that the event wrote to its SHA-256.
	RowHashes wire.Raw `json:"row_hashes"`
}

// Leaf returns the entry's hash in the tree.
func (e Entry) Leaf() (tlog.Hash, error) {
	canonical, err := signing.Canonical(e)
	return tlog.RecordHash(canonical), err
}

// Receipt returns the receipt that the event issued. The id is empty if it issued none.
func (e Entry) Receipt() (id, sha256 string) {
	var facts struct {
		ID     string `json:"receipt_id"`
		SHA256 string `json:"receipt_sha256"`
	}
	if wire.Unmarshal(e.Facts, &facts) != nil || facts.SHA256 == "" {
		return "", ""
	}
	return facts.ID, facts.SHA256
}

// Checkpoint is the consumer's signed statement of the root of a tenant's first Size entries.
type Checkpoint struct {
	Tenant   string    `json:"tenant"`
	Size     int64     `json:"size"`
	Root     Hash      `json:"root"`
	SignedAt time.Time `json:"signed_at"`
}

// OpenCheckpoint returns what a token says, if a checkpoint key signed it.
func OpenCheckpoint(keys signing.KeySet, token string) (Checkpoint, error) {
	var checkpoint Checkpoint
	if err := keys.Verify(token, signing.ForCheckpoints, &checkpoint); err != nil {
		return Checkpoint{}, fmt.Errorf("the checkpoint does not verify: %w", err)
	}
	if checkpoint.Size < 1 {
		return Checkpoint{}, errors.New("the token is not a checkpoint")
	}
	return checkpoint, nil
}

// Proof shows that an entry is in the log that a checkpoint signs.
type Proof struct {
	Entry      Entry  `json:"entry"`
	Path       []Hash `json:"path" doc:"The RFC 6962 audit path, from the leaf up."`
	Checkpoint string `json:"checkpoint" doc:"A compact JWS over tenant, size, root and signed_at."`
}

// Verify returns the checkpoint that includes the entry.
func (p Proof) Verify(keys signing.KeySet) (Checkpoint, error) {
	checkpoint, err := OpenCheckpoint(keys, p.Checkpoint)
	if err != nil {
		return Checkpoint{}, err
	}
	leaf, err := p.Entry.Leaf()
	if err != nil {
		return Checkpoint{}, err
	}
	err = tlog.CheckRecord(nodes(p.Path), checkpoint.Size, tlog.Hash(checkpoint.Root), p.Entry.Position-1, leaf)
	if err != nil || checkpoint.Tenant != p.Entry.Tenant {
		return Checkpoint{}, fmt.Errorf("the event is not at position %d of the log that the checkpoint signs", p.Entry.Position)
	}
	return checkpoint, nil
}

// VerifyReceipt checks the proof, and that its event issued this very receipt.
func (p Proof) VerifyReceipt(keys signing.KeySet, receiptID, contentHash string) error {
	if _, err := p.Verify(keys); err != nil {
		return err
	}
	if id, sha256 := p.Entry.Receipt(); id == "" || id != receiptID || sha256 != contentHash {
		return fmt.Errorf("the event at position %d did not issue this receipt", p.Entry.Position)
	}
	return nil
}

// Consistency shows that a log still begins with what an earlier checkpoint signed.
type Consistency struct {
	Path       []Hash `json:"path" doc:"The RFC 6962 consistency proof."`
	Checkpoint string `json:"checkpoint" doc:"The newest checkpoint."`
}

// Verify returns the newer checkpoint, if its log extends that of earlier.
func (c Consistency) Verify(keys signing.KeySet, earlier Checkpoint) (Checkpoint, error) {
	later, err := OpenCheckpoint(keys, c.Checkpoint)
	if err != nil {
		return Checkpoint{}, err
	}
	err = tlog.CheckTree(nodes(c.Path), later.Size, tlog.Hash(later.Root), earlier.Size, tlog.Hash(earlier.Root))
	if err != nil || later.Tenant != earlier.Tenant {
		return Checkpoint{}, fmt.Errorf("the log no longer begins with the %d entries of the earlier checkpoint", earlier.Size)
	}
	return later, nil
}

// Status says how far the feed has got with a receipt. It lies outside the signature.
type Status struct {
	Confirmed           bool       `json:"confirmed" doc:"The feed has seen the commit."`
	Archived            bool       `json:"archived"`
	Position            *int64     `json:"position" doc:"The commit's number in the ledger, once confirmed."`
	CommittedAt         *time.Time `json:"committed_at,omitzero" doc:"The database's commit time."`
	CommitTimeEstimated bool       `json:"commit_time_estimated,omitzero"`
	ArchiveSHA256       string     `json:"archive_sha256,omitempty" doc:"The hash of the archived object."`
}
