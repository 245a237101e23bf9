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

// Restore fills dir from a backup, and repeats what the instance that it replaces has since erased, edited and revoked.
func Restore(ctx context.Context, dir local.Dir, path string, options RestoreOptions, progress io.Writer) (restored Restored, err error) {
	restored.Manifest, err = dir.Restore(ctx, path, progress, func(manifest local.Manifest, databaseURL string) (err error) {
		if restored.Replaces = options.Replaces; restored.Replaces == "" && !options.AsTaken {
			if restored.Replaces, err = manifest.FindSource(dir); err != nil {
				return err
			}
		}
		return withOpen(ctx, databaseURL, func(db *store.DB) (err error) {
			if restored.Replaces != "" {
				if restored.Withdrawn, err = takeOver(ctx, dir, restored.Replaces, databaseURL, progress); err != nil {
					return err
				}
				if err := manifest.PassOnID(dir); err != nil {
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
	if _, err := Migrate(ctx, dir, databaseURL, progress); err != nil {
		return done, err
	}
	err = replaced.WithDatabase(ctx, progress, func(oldURL string) error {
		return withOpen(ctx, oldURL, func(old *store.DB) error {
			return withOpen(ctx, databaseURL, func(db *store.DB) (err error) {
				done, err = app.RepeatWithdrawals(ctx, old, db)
				return err
			})
		})
	})
	if err != nil {
		return done, fmt.Errorf("cannot repeat what %s has erased, edited and revoked since the backup: %w; to bring all of that back, pass --as-taken", replaced, err)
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
