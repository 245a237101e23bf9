package audit

import (
	"cmp"
	"slices"
	"strconv"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
)

// Remote audits a log as an API serves it, for an auditor with no way into the
// database. It rebuilds the tree from the pages that read returns, and compares it
// with the newest checkpoint and the earlier ones. It sees no rows and no archive.
func Remote(keys signing.KeySet, newest ledger.Checkpoint, earlier []seal.Checkpoint, read func(since string) (ledger.Leaves, error)) (*Report, error) {
	check := replay{Report: &Report{Tenant: newest.Tenant}}
	due := slices.DeleteFunc(slices.Clone(earlier), func(c seal.Checkpoint) bool { return c.Tenant != newest.Tenant })
	if newest.Size > 0 {
		signed, err := seal.OpenCheckpoint(keys, newest.Token)
		if err != nil || signed.Tenant != newest.Tenant || signed.Size != newest.Size {
			check.Report.add(Altered, checkpointRecord(newest.Size), newest.Size, "no trusted key signed it")
			return check.Report, nil
		}
		due = append(due, signed)
	}
	slices.SortStableFunc(due, func(a, b seal.Checkpoint) int { return cmp.Compare(a.Size, b.Size) })

	for check.reached < newest.Size {
		page, err := read(strconv.FormatInt(check.reached, 10))
		if err != nil {
			return nil, err
		}
		from := check.reached
		for _, leaf := range page.Leaves {
			if leaf.Position > check.reached && leaf.Position <= newest.Size {
				check.add(leaf.Position, tlog.Hash(leaf.Hash), leaf.Entry)
			}
			for ; len(due) > 0 && due[0].Size <= check.reached; due = due[1:] {
				check.matches(due[0])
			}
		}
		if check.reached == from {
			break
		}
	}
	for _, unreached := range due {
		check.matches(unreached)
	}
	if check.TotalFindings == 0 && newest.Size > 0 {
		check.Checkpoint = &newest
	}
	return check.Report, nil
}
