package audit

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
)

// logCheck is a replay that also has the stored subtrees and every checkpoint to compare.
type logCheck struct {
	replay
	keys signing.KeySet
	// suspects are positions whose stored subtree hashes differ from the recomputed ones.
	// They are reported only if the next checkpoint shows that the leaves are right.
	suspects []int64
}

func (a Auditor) checkLog(ctx context.Context, report *Report) error {
	ends, err := a.Store.Ends(ctx, report.Tenant)
	if err != nil {
		return err
	}
	check := &logCheck{replay: replay{Report: report}, keys: a.Keys}
	end := max(ends.LastEntry, ends.LastCheckpoint)
	for span := (ledger.Span{Tenant: report.Tenant, Limit: ledger.MaxPageSize}); span.After < end; span.After = span.UpTo {
		span.UpTo = end
		entries, err := a.Store.Entries(ctx, span)
		if err != nil {
			return err
		}
		if len(entries) == span.Limit {
			span.UpTo = entries[len(entries)-1].Position
		}
		checkpoints, err := a.Store.Checkpoints(ctx, span)
		if err != nil {
			return err
		}
		for _, checkpoint := range checkpoints {
			for ; len(entries) > 0 && entries[0].Position <= checkpoint.Size; entries = entries[1:] {
				check.entry(entries[0], ends)
			}
			check.checkpoint(checkpoint)
		}
		for _, entry := range entries {
			check.entry(entry, ends)
		}
	}
	check.head(ends)
	return a.Store.EachUnaccountedEvent(ctx, report.Tenant, func(id uuid.UUID) error {
		report.add(Inserted, "event "+id.String(), 0, "it is in the outbox, and neither sealed nor waiting to be")
		return nil
	})
}

func (c *logCheck) entry(stored ledger.Sealed, ends Ends) {
	record := "event " + stored.ID.String()
	if stored.Position > ends.LastCheckpoint && stored.Position > ends.Head.Size {
		c.Report.add(Inserted, record, stored.Position, "no checkpoint signs it")
		return
	}
	var leaf tlog.Hash
	if len(stored.Hashes) > 0 {
		leaf = stored.Hashes[0]
	}
	entry := &stored.Entry
	if stored.Lost() {
		entry = nil
		c.Report.add(Missing, record, stored.Position, "it was sealed, and is gone from the outbox")
	}
	if hashes := c.add(stored.Position, leaf, entry); !c.broken && !slices.Equal(hashes, stored.Hashes) {
		c.suspects = append(c.suspects, stored.Position)
	}
	if entry != nil && stored.Readers != ledger.ReadersOf(stored.Entry) {
		c.Report.add(Altered, record, stored.Position, "its readers are not those of its audience")
	}
}

func (c *logCheck) checkpoint(stored ledger.Checkpoint) {
	signed, err := seal.OpenCheckpoint(c.keys, stored.Token)
	switch {
	case err != nil:
		c.Report.add(Altered, checkpointRecord(stored.Size), stored.Size, "%v", err)
	case signed.Tenant != stored.Tenant || signed.Size != stored.Size:
		c.Report.add(Altered, checkpointRecord(stored.Size), stored.Size, "it signs size %d of tenant %q", signed.Size, signed.Tenant)
	case c.matches(signed):
		c.Checkpoint = &stored
		for _, position := range c.suspects {
			c.Report.add(Altered, entryRange(position, position), position, "its stored subtree hashes are wrong, so proofs will not verify")
		}
		c.suspects = nil
	}
}

func (c *logCheck) head(ends Ends) {
	c.skipTo(ends.Head.Size)
	switch {
	case c.broken:
	case ends.Head.Size > ends.LastCheckpoint:
		c.Report.add(Missing, checkpointRecord(ends.Head.Size), ends.LastCheckpoint+1,
			"nothing signs %s", entryRange(ends.LastCheckpoint+1, ends.Head.Size))
	case ends.Head.Size != c.tree.Size || !slices.Equal(ends.Head.Peaks, c.tree.Peaks):
		c.Report.add(Altered, "the ledger's head", 0, "it is not that of the %d entries, so the next checkpoint would be wrong", c.tree.Size)
	}
}

func (a Auditor) checkEarlier(ctx context.Context, report *Report) error {
	for _, earlier := range a.Earlier {
		if earlier.Tenant != report.Tenant {
			continue
		}
		if err := a.compareWithKept(ctx, report, earlier, "the earlier checkpoint"); err != nil {
			return err
		}
	}
	return nil
}

// compareWithKept catches a log that was cut short, or rewritten by someone with the checkpoint key.
func (a Auditor) compareWithKept(ctx context.Context, report *Report, kept seal.Checkpoint, source string) error {
	size, err := a.Store.Size(ctx, kept.Tenant)
	if err != nil {
		return err
	}
	if size < kept.Size {
		report.add(Missing, entryRange(size+1, kept.Size), size+1, "%s signs %d entries, and the ledger has %d", source, kept.Size, size)
		return nil
	}
	root, err := (&ledger.Log{Store: a.Store}).RootAt(ctx, kept.Tenant, kept.Size)
	if err != nil && !fault.Is(err, ledger.Damaged) {
		return err
	}
	if root != kept.Root {
		report.add(Altered, entryRange(1, kept.Size), kept.Size, "they are not those that %s signs", source)
		return nil
	}
	report.Checked.Checkpoints++
	return nil
}
