package memory

import (
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// maxResultBytes leaves room for a text summary within the 768 KiB of an MCP result.
const maxResultBytes = 700 << 10

func (r *Result) fits() bool {
	return r.isPlainlySmall() || wire.Fits(r, maxResultBytes)
}

// isPlainlySmall spares the usual search, of a few chunks and nothing else, from being encoded twice.
func (r *Result) isPlainlySmall() bool {
	bytes := 0
	for _, hit := range r.Data.Hits {
		if bytes += hit.MaxBytes(); hit.ClaimID != 0 {
			return false
		}
	}
	return bytes > 0 && bytes < maxResultBytes/2 && len(r.Conflicts)+len(r.Warnings) == 0
}

// items counts the entries of whichever list the data holds.
func (d Data) items() int { return len(d.Hits) + len(d.Claims) + len(d.Conflicts) + len(d.Events) }

// fit cuts a result down until it fits, least useful parts first. A write's receipt always survives.
func (r *Result) fit() {
	if r.fits() {
		return
	}
	r.Warnings = append(r.Warnings, warn("output_projection_truncated",
		"the result was over %d KiB, so parts of it are left out; nothing stored is affected", maxResultBytes>>10))
	for _, cut := range []func(){r.cutMembers, r.cutConflicts, r.cutContent} {
		if cut(); r.fits() {
			return
		}
	}
}

func (r *Result) cutMembers() {
	cut := func(conflict *Conflict) {
		if len(conflict.Members) > 2 {
			conflict.Members, conflict.MembersTruncated = conflict.Members[:2], true
		}
	}
	for i := range r.Conflicts {
		cut(&r.Conflicts[i])
	}
	if r.Data.Conflict != nil {
		cut(r.Data.Conflict)
	}
}

func (r *Result) cutConflicts() {
	const kept = 4
	if len(r.Conflicts) <= kept {
		return
	}
	r.Conflicts = r.Conflicts[:kept]
	r.Coverage.partial("not all the conflicts fit; list them with the action conflicts")
	if retrieval := r.Diagnostics.Retrieval; retrieval != nil {
		retrieval.ConflictMatches = retrieval.ConflictMatches[:kept]
	}
}

func (r *Result) cutContent() {
	if r.Data.Claim != nil {
		r.Data.Claim.abridge()
	}
	for i := range r.Data.Claims {
		r.Data.Claims[i].abridge()
	}
	for i := range r.Data.Hits {
		r.Data.Hits[i].Extra, r.Data.Hits[i].Links = nil, chunk.Links{}
	}
	if found := r.Data.Chunk; found != nil {
		found.Metadata = chunk.Metadata{Time: found.Time, Role: found.Role}
		if !r.fits() {
			// An escaped character takes up to six bytes.
			found.Text = firstRunes(found.Text, maxResultBytes/7)
		}
	}
}

func (c *Claim) abridge() {
	c.Support = nil
	c.cutText(BriefTextRunes)
	if len(c.Value) > BriefValueBytes {
		c.Value, c.ValueElided = nil, true
	}
}

func (c *Claim) cutText(runes int) {
	if cut := firstRunes(c.Text, runes); cut != c.Text {
		c.Text, c.TextTruncated = cut, true
	}
}
