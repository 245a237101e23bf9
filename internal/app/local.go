package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/model"
)

// LocalOptions describe a whole Fleetline in one process.
type LocalOptions struct {
	Dir    local.Dir
	Listen string
	// Background marks an instance that a client command started. It takes a
	// free port if Listen is in use, and makes way for a foreground instance.
	Background bool
	// DatabaseURL, an administrator's, replaces the embedded database.
	DatabaseURL string
	Model       model.Options
	Access      AccessSettings
	// Advisers may guide plans. The zero value leaves that to the built-in path.
	Advisers airspace.Models
	// Progress receives the steps of the start, and the log.
	Progress io.Writer
}

// Local is a running instance.
type Local struct {
	Dir        local.Dir
	Connection local.Connection
	Parts      Parts
	Services   *api.Services

	logins DatabaseLogins
	// failed receives the error that ends serving.
	failed chan error
	// closers undo the start, last first.
	closers []func() error
}

// StartLocal returns once the instance serves and has written connection.json. The caller closes it.
func StartLocal(ctx context.Context, options LocalOptions) (*Local, error) {
	l := &Local{Dir: options.Dir, failed: make(chan error, 1)}
	if err := l.start(ctx, options); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Wait returns when ctx ends, or with an error when the instance can no longer serve.
func (l *Local) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-l.failed:
		return err
	}
}

// Close drains requests, then stops everything that the instance started.
func (l *Local) Close() (err error) {
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	l.closers = nil
	return err
}

func (l *Local) onClose(closer func()) {
	l.closers = append(l.closers, func() error { closer(); return nil })
}

func (l *Local) start(ctx context.Context, options LocalOptions) error {
	instance, err := acquire(ctx, options)
	if err != nil {
		return err
	}
	l.onClose(instance.Release)
	// Listening comes early, so that a port in use is known before anything slow.
	listener, err := listen(options)
	if err != nil {
		return err
	}
	l.onClose(func() { _ = listener.Close() }) // the server has closed it, if it got that far
	l.Connection = local.Connection{URL: urlOf(listener), Background: options.Background}

	if err := l.prepareDatabase(ctx, instance, options); err != nil {
		return err
	}
	if err := l.wire(ctx, options); err != nil {
		return err
	}
	l.followRotation(l.Parts.DB, l.Parts.ReceiptKey)
	if err := l.startFeed(ctx); err != nil {
		return err
	}
	if err := l.offerPublication(); err != nil {
		return err
	}
	admin := scope.Caller{Tenant: scope.DefaultTenant, Project: scope.DefaultProject, Agent: "local", Roles: scope.AllRoles()}
	if l.Connection.Key, err = l.KeyFor(ctx, "admin", admin); err != nil {
		return err
	}
	l.serve(listener, api.NewHandler(l.Services, api.Routes()))
	l.onClose(instance.Withdraw)
	return instance.Announce(l.Connection)
}

func acquire(ctx context.Context, options LocalOptions) (*local.Instance, error) {
	if options.Background {
		return options.Dir.Acquire()
	}
	return options.Dir.Takeover(ctx, options.Progress)
}

func (l *Local) prepareDatabase(ctx context.Context, instance *local.Instance, options LocalOptions) (err error) {
	l.Connection.DatabaseURL, l.Connection.ExternalDatabase = options.DatabaseURL, options.DatabaseURL != ""
	if !l.Connection.ExternalDatabase {
		database, err := instance.StartDatabase(ctx, options.Progress)
		if err != nil {
			return err
		}
		l.closers = append(l.closers, database.Stop)
		l.Connection.DatabaseURL = database.URL()
	}
	if l.logins, err = LocalLogins(ctx, l.Dir, l.Connection.DatabaseURL); err != nil {
		return err
	}
	_, err = l.logins.provision(ctx, l.Connection.DatabaseURL, options.Progress)
	return err
}

// Open connects as one of the database's identities until the instance closes.
func (l *Local) Open(ctx context.Context, identity grants.Identity) (*store.DB, error) {
	db, err := store.Open(ctx, l.logins.URL(l.Connection.DatabaseURL, identity))
	if err != nil {
		return nil, err
	}
	l.onClose(db.Close)
	return db, nil
}

func (l *Local) wire(ctx context.Context, options LocalOptions) (err error) {
	l.Parts.Log = slog.New(slog.NewTextHandler(options.Progress, nil))
	if l.Parts.DB, err = l.Open(ctx, grants.Runtime); err != nil {
		return err
	}
	if l.Parts.ReceiptKey, err = l.SigningKey(signing.ForReceipts); err != nil {
		return err
	}
	if l.Parts.Embedder, err = loadLocalModel(ctx, options.Model, options.Progress); err != nil {
		return err
	}
	l.Parts.Models = options.Advisers
	l.Parts.Access = options.Access
	l.Parts.Access.CheckHost = true
	l.Services, err = NewServices(ctx, l.Parts)
	return err
}

// loadLocalModel falls back to the hash embedder, and says so, rather than fail to start.
func loadLocalModel(ctx context.Context, options model.Options, progress io.Writer) (model.Embedder, error) {
	options.AllowHash, options.Progress = true, progress
	loaded, err := model.Load(ctx, options)
	if loaded.Notice != "" {
		fmt.Fprintln(progress, loaded.Notice)
	}
	return loaded.Embedder, err
}
