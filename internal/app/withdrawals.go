package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/memorydb"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/trust"
)

// Withdrawals are what an instance has forgotten, removed, deleted, unpublished and revoked. Restoring its backup must not undo them.
type Withdrawals struct {
	foundedAt time.Time
	events    []event.Event
	keys      signing.KeySet
	// chunks has each project that has ever removed some.
	chunks map[projectName]search.History
}

type projectName struct{ tenant, project string }

func (p projectName) caller() scope.Caller { return scope.Caller{Tenant: p.tenant, Project: p.project} }

// Withdrawn counts what a backup still had of an instance's withdrawals.
type Withdrawn struct {
	ForgottenClaims     int `json:"forgotten_claims"`
	RemovedChunks       int `json:"removed_chunks"`
	DeletedProjects     int `json:"deleted_projects"`
	UnpublishedProjects int `json:"unpublished_projects"`
	RevokedKeys         int `json:"revoked_keys"`
}

// ReadWithdrawals reads a database of any release.
func ReadWithdrawals(ctx context.Context, db *store.DB) (w Withdrawals, err error) {
	if w, err = readEvents(ctx, db); err != nil {
		return w, err
	}
	if w.chunks, err = readChunks(ctx, db); err != nil {
		return w, err
	}
	w.keys, err = db.KeySet(ctx)
	return w, err
}

func readEvents(ctx context.Context, db *store.DB) (w Withdrawals, err error) {
	storage := trustdb.Store{DB: db}
	if w.foundedAt, err = storage.FoundedAt(ctx); err != nil {
		return w, err
	}
	w.events, err = storage.Events(ctx, memory.ClaimForgotten, trust.ProjectDeleted, trust.ProjectUnpublished, trust.KeyRevoked)
	return w, err
}

func readChunks(ctx context.Context, db *store.DB) (map[projectName]search.History, error) {
	removals, err := trustdb.Store{DB: db}.Events(ctx, search.ChunksRemoved)
	if err != nil {
		return nil, err
	}
	storage, histories := searchdb.Store{DB: db}, map[projectName]search.History{}
	for _, e := range removals {
		name := projectName{e.Tenant, e.Project}
		if _, isRead := histories[name]; isRead {
			continue
		}
		if histories[name], err = storage.ReplacedHistory(ctx, name.caller()); err != nil {
			return nil, err
		}
	}
	return histories, nil
}

// Repeat makes the withdrawals that a restored database lacks. That must be migrated, and db must own it.
func (w Withdrawals) Repeat(ctx context.Context, db *store.DB) (done Withdrawn, err error) {
	own, err := readEvents(ctx, db)
	if err != nil {
		return done, err
	}
	if !own.foundedAt.Equal(w.foundedAt) {
		return done, errors.New("the restored database is not a copy of the one that it is to replace")
	}
	known := map[uuid.UUID]bool{}
	for _, e := range own.events {
		known[e.ID] = true
	}
	for _, e := range w.events {
		if known[e.ID] {
			continue
		}
		if err := done.repeat(ctx, db, e); err != nil {
			return done, fmt.Errorf("repeat %s of %s: %w", e.Type, e.SubjectID, err)
		}
	}
	for name, replaced := range w.chunks {
		if err := done.repeatRemovals(ctx, db, name.caller(), replaced); err != nil {
			return done, fmt.Errorf("repeat the removals from %s: %w", name.project, err)
		}
	}
	return done, w.repeatRotations(ctx, db)
}

func (done *Withdrawn) repeatRemovals(ctx context.Context, db *store.DB, project scope.Caller, replaced search.History) error {
	storage := searchdb.Store{DB: db}
	restored, err := storage.RestoredHistory(ctx, project)
	if err != nil {
		return err
	}
	count, err := search.New(storage, nil, nil, now).RemoveAgain(ctx, project, restored, replaced)
	done.RemovedChunks += count
	return err
}

// repeat passes over an event whose subject is newer than the backup.
func (done *Withdrawn) repeat(ctx context.Context, db *store.DB, e event.Event) error {
	storage := trustdb.Store{DB: db}
	switch e.Type {
	case memory.ClaimForgotten:
		id, err := strconv.ParseInt(e.SubjectID, 10, 64)
		if err != nil {
			return err
		}
		claims := memory.Service{Store: memorydb.Store{DB: db}, Now: now}
		erased, err := claims.ForgetAgain(ctx, scope.Caller{Tenant: e.Tenant, Project: e.Project, Agent: e.Agent}, memory.ID(id))
		if erased {
			done.ForgottenClaims++
		}
		return err
	case trust.KeyRevoked:
		id, err := uuid.Parse(e.SubjectID)
		if err != nil {
			return err
		}
		key, err := storage.RevokeKey(ctx, id, e)
		if key != nil {
			done.RevokedKeys++
		}
		return err
	}
	project, found, err := storage.Project(ctx, e.Tenant, e.SubjectID)
	switch {
	case err != nil || !found:
	case e.Type == trust.ProjectDeleted:
		done.DeletedProjects++
		// A booking that is live in the backup had ended by the time of the deletion.
		_, err = storage.DeleteProject(ctx, e, func(trust.Holdings) error { return nil })
	case project.Published:
		done.UnpublishedProjects++
		err = storage.SetPublished(ctx, project.Name, false, e)
	}
	return err
}

// repeatRotations publishes the signing keys that have come since the backup, oldest first, and revokes those that have gone.
func (w Withdrawals) repeatRotations(ctx context.Context, db *store.DB) error {
	for _, key := range slices.Backward(w.keys.Keys) {
		if err := db.PublishKey(ctx, key); err != nil {
			return err
		}
	}
	for _, id := range w.keys.Revoked {
		if err := db.RevokeReceiptKey(ctx, id); err != nil && !fault.Is(err, "not_found") {
			return err
		}
	}
	return nil
}
