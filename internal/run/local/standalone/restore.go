package standalone

import (
	"context"
	"errors"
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
	// DropBookings goes on even if that instance has live bookings that the backup lacks.
	DropBookings bool
}

// Restored describes a backup that has been restored.
type Restored struct {
	local.Manifest
	// Replaces is the instance whose withdrawals were repeated, if there was one.
	Replaces  local.Dir     `json:"replaces,omitempty"`
	Withdrawn app.Withdrawn `json:"withdrawn,omitzero"`
	Lacks     app.Lacks     `json:"lacks,omitzero"`
	// Stale is set if that instance may not know of every withdrawal: it has lost events, or was replaced before.
	Stale    bool        `json:"stale,omitzero"`
	LiveKeys []trust.Key `json:"live_keys"`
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
				if err := restored.takeOver(ctx, dir, manifest, databaseURL, options, progress); err != nil {
					return err
				}
			}
			restored.LiveKeys, err = trustdb.Store{DB: db}.LiveKeys(ctx)
			return err
		})
	})
	return restored, err
}

var errNotSource = errors.New("it lacks the backup's latest event, so the backup was not taken of it")

// takeOver empties r.Replaces if that was only a guess, and proves wrong.
func (r *Restored) takeOver(ctx context.Context, dir local.Dir, manifest local.Manifest, databaseURL string, options RestoreOptions, progress io.Writer) error {
	replaced := r.Replaces
	if replaced == dir || !replaced.HasDatabase() {
		return fmt.Errorf("%s holds no instance to replace: check --replaces", replaced)
	}
	if _, err := Migrate(ctx, dir, databaseURL, progress); err != nil {
		return err
	}
	err := replaced.WithDatabase(ctx, progress, func(oldURL string) error {
		return withOpen(ctx, oldURL, func(old *store.DB) error {
			return withOpen(ctx, databaseURL, func(db *store.DB) error {
				reached, err := trustdb.Store{DB: old}.HasReached(ctx, trustdb.Store{DB: db})
				if err != nil {
					return err
				}
				if !reached && !manifest.Marked(replaced) {
					return errNotSource
				}
				r.Stale = !reached || replaced.WasReplaced()
				r.Withdrawn, r.Lacks, err = app.RepeatWithdrawals(ctx, old, db)
				return err
			})
		})
	})
	switch {
	case errors.Is(err, errNotSource) && options.Replaces == "":
		r.Replaces = ""
		return nil
	case err != nil:
		return fmt.Errorf("cannot repeat what %s has erased, edited and revoked since the backup: %w; to bring all of that back, pass --as-taken", replaced, err)
	}
	if err := r.Lacks.CheckBookings(); err != nil && !options.DropBookings {
		return fmt.Errorf("in %s, %w", replaced, err)
	}
	if err := dir.TakeSecrets(replaced); err != nil {
		return err
	}
	return manifest.PassOnIDs(replaced, dir)
}

func withOpen(ctx context.Context, url string, work func(*store.DB) error) error {
	db, err := store.Open(ctx, url)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}
