package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/model"
)

// LocalPublicOptions describe a public page served from this machine.
type LocalPublicOptions struct {
	Dir    local.Dir
	Listen string
	// DatabaseURL replaces the publication login of the instance in Dir.
	DatabaseURL string
	Project     string
	Model       model.Options
	Progress    io.Writer
}

// ServePublic serves the public page until ctx ends. It calls ready once it is listening.
func ServePublic(ctx context.Context, options LocalPublicOptions, ready func(url string)) (err error) {
	if options.DatabaseURL == "" {
		url, err := os.ReadFile(options.Dir.Path(local.PublicationFile))
		if err != nil {
			return errors.New("no instance on this machine offers a publication login; run `fleetline up` first, or set " +
				PublicationSetting)
		}
		options.DatabaseURL = string(url)
	}
	l := &Local{failed: make(chan error, 1), Parts: Parts{Log: slog.New(slog.NewTextHandler(options.Progress, nil))}}
	defer func() { err = errors.Join(err, l.Close()) }()
	embedder, err := loadLocalModel(ctx, options.Model, options.Progress)
	if err != nil {
		return err
	}
	public, err := NewPublic(ctx, PublicParts{DatabaseURL: options.DatabaseURL, Project: options.Project, Embedder: embedder, Log: l.Parts.Log})
	if fault.Is(err, "database_unavailable") {
		// The cause alone, since trying again does not mend a wrong login.
		return fmt.Errorf("open the public page's database: %w", fault.From(err).Cause)
	}
	if err != nil {
		return err
	}
	l.onClose(public.DB.Close)
	// The page takes no keys, so listening beyond this machine needs no warning.
	listener, err := listen(LocalOptions{Listen: options.Listen, Progress: io.Discard})
	if err != nil {
		return err
	}
	l.serve(listener, public)
	ready(urlOf(listener))
	return l.Wait(ctx)
}

// offerPublication leaves the publication login for `fleetline demo` while the instance runs.
func (l *Local) offerPublication() error {
	if l.logins.SoleUser {
		return nil
	}
	l.onClose(func() { _ = os.Remove(l.Dir.Path(local.PublicationFile)) })
	return l.Dir.WriteFile(local.PublicationFile, []byte(l.logins.URL(l.Connection.DatabaseURL, grants.Publication)))
}
