package ledger

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
)

// Leaf is one position of the log, as an auditor sees it.
type Leaf struct {
	Position int64       `json:"position"`
	Hash     seal.Hash   `json:"leaf"`
	Entry    *seal.Entry `json:"entry" doc:"Null if the event is private to another agent."`
}

// Leaves is a run of the whole log, with no position left out.
type Leaves struct {
	Leaves []Leaf `json:"entries"`
	Cursor string `json:"cursor"`
}

// Leaves returns every project's entries after since, for a caller with the audit role.
func (l *Log) Leaves(ctx context.Context, caller scope.Caller, since string, limit int) (Leaves, error) {
	if err := caller.Require(scope.Audit); err != nil {
		return Leaves{}, err
	}
	span, err := l.span(ctx, caller.Tenant, since, limit)
	if err != nil {
		return Leaves{}, err
	}
	entries, err := l.Store.Entries(ctx, span)
	if err != nil {
		return Leaves{}, err
	}
	reader, err := l.reader(ctx, caller)
	if err != nil {
		return Leaves{}, err
	}
	var page Leaves
	if page.Cursor, err = l.cursorAfter(ctx, span, entries); err != nil {
		return Leaves{}, err
	}
	for _, entry := range entries {
		if entry.Lost() || len(entry.Hashes) == 0 {
			continue // the auditor sees a gap
		}
		leaf := Leaf{Position: entry.Position, Hash: seal.Hash(entry.Hashes[0])}
		if !privateFrom(reader, entry.Entry) {
			leaf.Entry = &entry.Entry
		}
		page.Leaves = append(page.Leaves, leaf)
	}
	return page, nil
}
