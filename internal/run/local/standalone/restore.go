package standalone

import (
	"context"
	"fmt"
	"io"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/trust"
)

// RestoreOptions say which instance a restored backup replaces. By default it is the one that was backed up, if that can be found.
type RestoreOptions struct {
	Replaces local.Dir
	// AsTaken replaces none.
	AsTaken bool
}

// Restored describes a backup that has been restored.
type Restored struct {
	local.Manifest
	// Replaces is the instance whose withdrawals were repeated, if there was one.
	Replaces  local.Dir     `json:"replaces,omitempty"`
	Withdrawn app.Withdrawn `json:"withdrawn,omitzero"`
	LiveKeys  []trust.Key   `json:"live_keys"`
}

// Restore fills dir from a backup, less what the instance that it replaces has since forgotten, removed, deleted, unpublished or revoked.
func Restore(ctx context.Context, dir local.Dir, path string, options RestoreOptions, progress io.Writer) (restored Restored, err error) {
	restored.Manifest, err = dir.Restore(ctx, path, progress, func(manifest local.Manifest, databaseURL string) error {
		if restored.Replaces = options.Replaces; restored.Replaces == "" && !options.AsTaken {
			restored.Replaces = manifest.FindSource()
		}
		return withOpen(ctx, databaseURL, func(db *store.DB) (err error) {
			if restored.Replaces != "" {
				if restored.Withdrawn, err = takeOver(ctx, dir, restored.Replaces, databaseURL, progress); err != nil {
					return err
				}
			}
			restored.LiveKeys, err = trustdb.Store{DB: db}.LiveKeys(ctx)
			return err
		})
	})
	return restored, err
}

func takeOver(ctx context.Context, dir, replaced local.Dir, databaseURL string, progress io.Writer) (done app.Withdrawn, err error) {
	if replaced == dir || !replaced.HasDatabase() {
		return done, fmt.Errorf("%s holds no instance to replace: check --replaces", replaced)
	}
	var withdrawals app.Withdrawals
	err = replaced.WithDatabase(ctx, progress, func(url string) error {
		return withOpen(ctx, url, func(db *store.DB) (err error) {
			withdrawals, err = app.ReadWithdrawals(ctx, db)
			return err
		})
	})
	if err != nil {
		return done, fmt.Errorf("cannot read what %s has forgotten, removed, deleted and revoked since the backup: %w; to restore all of that too, pass --as-taken", replaced, err)
	}
	if _, err := Migrate(ctx, dir, databaseURL, progress); err != nil {
		return done, err
	}
	err = withOpen(ctx, databaseURL, func(db *store.DB) (err error) {
		done, err = withdrawals.Repeat(ctx, db)
		return err
	})
	if err != nil {
		return done, err
	}
	return done, dir.TakeSecrets(replaced)
}

func withOpen(ctx context.Context, url string, work func(*store.DB) error) error {
	db, err := store.Open(ctx, url)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}
