package audit

import (
	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/ledger"
)

// replay grows the tree again from its leaves, and compares it with the checkpoints.
type replay struct {
	*Report
	tree ledger.Tree
	// reached is the last position seen; verified is the size of the last checkpoint that matched.
	reached, verified int64
	// broken is set after a gap or a wrong root. Every later root would be wrong
	// too, so from there on entries are checked against their own leaves only.
	broken bool
}

// add takes the next entry, or its leaf alone, and returns the hashes that belong with it.
func (r *replay) add(position int64, leaf tlog.Hash, entry *seal.Entry) []tlog.Hash {
	r.skipTo(position - 1)
	r.reached = position
	r.Checked.Events++
	if entry != nil {
		if hash, err := entry.Leaf(); err != nil || hash != leaf || entry.Position != position {
			r.Report.add(Altered, "event "+entry.ID.String(), position, "it no longer hashes to the leaf that was sealed")
		}
	}
	return r.tree.Append(leaf)
}

// skipTo reports any positions up to last that have not been seen.
func (r *replay) skipTo(last int64) {
	if last > r.reached {
		r.Report.add(Missing, entryRange(r.reached+1, last), r.reached+1, "the ledger has a gap here")
		r.reached, r.broken = last, true
	}
}

// matches reports whether the entries so far are those that a checkpoint of their size signed.
func (r *replay) matches(checkpoint seal.Checkpoint) bool {
	r.skipTo(checkpoint.Size)
	if r.broken {
		return false
	}
	if r.tree.Root() != checkpoint.Root {
		r.Report.add(Altered, entryRange(min(r.verified+1, r.reached), r.reached), min(r.verified+1, r.reached),
			"the log differs from the one that was signed at %s", checkpoint.SignedAt.Format("2006-01-02T15:04:05Z07:00"))
		r.broken = true
		return false
	}
	r.Checked.Checkpoints++
	r.verified = checkpoint.Size
	return true
}
