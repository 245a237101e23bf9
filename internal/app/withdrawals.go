package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/memorydb"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/trust"
)

// Withdrawn counts what a restored database took from the one that it replaces.
type Withdrawn struct {
	ForgottenClaims       int `json:"forgotten_claims"`
	CopiedChunks          int `json:"copied_chunks"`
	RemovedChunks         int `json:"removed_chunks"`
	DeletedProjects       int `json:"deleted_projects"`
	UnpublishedProjects   int `json:"unpublished_projects"`
	RevokedKeys           int `json:"revoked_keys"`
	RevokedAuthorisations int `json:"revoked_authorisations"`
	RemovedSites          int `json:"removed_sites"`
	CopiedZones           int `json:"copied_zones"`
}

// RepeatWithdrawals makes in a restored database the edits to ingested text, the new zones, and the erasures, deletions, unpublishings
// and revocations, that old has made since the backup, and says what it still lacks.
// old may be of any release. db must be migrated, and own its schema.
func RepeatWithdrawals(ctx context.Context, old, db *store.DB) (done Withdrawn, lacks Lacks, err error) {
	later, err := laterEvents(ctx, trustdb.Store{DB: old}, trustdb.Store{DB: db})
	if err != nil {
		return done, lacks, err
	}
	var dropped []event.Event
	for _, e := range later {
		repeated, err := done.repeat(ctx, old, db, e)
		if err != nil {
			return done, lacks, fmt.Errorf("repeat %s of %s: %w", e.Type, e.SubjectID, err)
		}
		if !repeated {
			dropped = append(dropped, e)
		}
	}
	if err := copyZoneListings(ctx, old, db); err != nil {
		return done, lacks, err
	}
	if err := repeatRotations(ctx, old, db); err != nil {
		return done, lacks, err
	}
	if err := done.repeatEdits(ctx, old, db); err != nil {
		return done, lacks, err
	}
	lacks, err = findLacks(ctx, old, db, later, dropped)
	return done, lacks, err
}

func laterEvents(ctx context.Context, old, restored trustdb.Store) ([]event.Event, error) {
	oldFoundedAt, err := old.FoundedAt(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the old database: %w", err)
	}
	foundedAt, err := restored.FoundedAt(ctx)
	if err != nil {
		return nil, err
	}
	if !foundedAt.Equal(oldFoundedAt) {
		return nil, errors.New("the restored database is not a copy of the one that it is to replace")
	}
	return old.EventsNotIn(ctx, restored)
}

// repeatEdits covers the projects that both databases have. One that was made anew under the same name is another project.
func (done *Withdrawn) repeatEdits(ctx context.Context, old, db *store.DB) error {
	oldProjects, err := trustdb.Store{DB: old}.AllProjects(ctx)
	if err != nil {
		return err
	}
	projects, err := trustdb.Store{DB: db}.AllProjects(ctx)
	if err != nil {
		return err
	}
	restored := searchdb.Store{DB: db}
	service := search.New(restored, nil, nil, now)
	for _, project := range projects {
		if !slices.Contains(oldProjects, project) {
			continue
		}
		repeated, err := service.RepeatEdits(ctx, scope.Caller{Tenant: project.Tenant, Project: project.Name}, restored, searchdb.Store{DB: old})
		if err != nil {
			return fmt.Errorf("repeat the edits to %s: %w", project.Name, err)
		}
		done.CopiedChunks += repeated.Copied
		done.RemovedChunks += repeated.Removed
	}
	return nil
}

// repeat reports whether the restored database now has all that e did.
func (done *Withdrawn) repeat(ctx context.Context, old, db *store.DB, e event.Event) (bool, error) {
	switch e.Type {
	case memory.ClaimForgotten, trust.KeyRevoked, trust.ProjectDeleted, trust.ProjectUnpublished:
		return true, done.withdraw(ctx, db, e)
	case memory.ReasonsErased: // with their claim
		return true, nil
	case "zone.restricted", "site.removed":
		return done.repeatInSky(ctx, old, db, e)
	case "zone.added":
		if _, err := done.repeatInSky(ctx, old, db, e); err != nil {
			return false, err
		}
		return done.copyZone(ctx, old, db, e)
	}
	if strings.HasPrefix(e.Type, "zone.") {
		_, err := done.repeatInSky(ctx, old, db, e)
		return false, err
	}
	return false, nil
}

// withdraw passes over an event whose subject is newer than the backup.
func (done *Withdrawn) withdraw(ctx context.Context, db *store.DB, e event.Event) error {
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
func repeatRotations(ctx context.Context, old, db *store.DB) error {
	keys, err := old.KeySet(ctx)
	if err != nil {
		return err
	}
	for _, key := range slices.Backward(keys.Keys) {
		if err := db.PublishKey(ctx, key); err != nil {
			return err
		}
	}
	for _, id := range keys.Revoked {
		if err := db.RevokeReceiptKey(ctx, id); err != nil && !fault.Is(err, "not_found") {
			return err
		}
	}
	return nil
}
