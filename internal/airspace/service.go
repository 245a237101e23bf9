// Package airspace plans routes with the help of verified episodes and commits them. The episodes
// read, the decision, the proof, the holds and the signed receipt land in one transaction or not at all.
//
// Memory and models only put safe candidates in order. Package rules alone admits a route.
package airspace

import (
	"context"
	"log/slog"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
)

// Service is every airspace operation. Each checks the caller's role itself, and those that write
// take an idempotency key.
type Service struct {
	Store    Store
	Verdicts Verdicts
	Ledger   Ledger
	Now      func() time.Time
	Log      *slog.Logger
	// ReceiptKey may be nil in a process that commits nothing.
	ReceiptKey *signing.Key
	Models     Models
	// OnlyPublished is set where the store shows too little of the sky to judge a route again.
	OnlyPublished bool
}

// Page asks for part of a list. A reply's cursor is empty on the last page.
type Page struct {
	Cursor string
	Limit  int
}

// write runs work in one transaction, at most once for an idempotency key.
func write[T any, P interface {
	*T
	MarkReplayed()
}](ctx context.Context, s *Service, request once.Request, work func(Tx) (T, error)) (T, error) {
	return once.Do[T, P](ctx, s.Store, request, func() (reply T, err error) {
		err = s.Store.Transact(ctx, nil, func(tx Tx) error {
			if reply, err = work(tx); err != nil {
				return err
			}
			return tx.SaveReply(request, reply)
		})
		return reply, err
	})
}

// beginWrite checks the caller's role, and binds the idempotency key to what is being asked.
func beginWrite(caller scope.Caller, role scope.Role, key, operation string, input ...any) (once.Request, error) {
	if err := caller.Require(role); err != nil {
		return once.Request{}, err
	}
	return once.NewRequest(caller, key, operation, input)
}

// oversees reports whether the caller sees every operator's routes in full.
func oversees(caller scope.Caller) bool {
	return caller.Has(scope.Audit) || caller.Has(scope.Admin)
}

// visibleProject is the one project whose routes the caller sees, or empty for all of them.
func visibleProject(caller scope.Caller) string {
	if oversees(caller) {
		return ""
	}
	return caller.Project
}

func sees(caller scope.Caller, project string) bool {
	return caller.Project == project || oversees(caller)
}

// nextCursor gives the cursor after a page that may not be the last.
func nextCursor[T any](items []T, more bool, id func(T) string) string {
	if !more {
		return ""
	}
	return id(items[len(items)-1])
}
