package standalone

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/publicpage"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/model"
)

// PublicOptions describe a public page served from this machine.
type PublicOptions struct {
	Dir    local.Dir
	Listen string
	// DatabaseURL replaces the publication login of the instance in Dir.
	DatabaseURL string
	Project     string
	Model       model.Options
	Progress    io.Writer
}

// ServePublic serves the public page until ctx ends. It calls ready once it is listening.
func ServePublic(ctx context.Context, options PublicOptions, ready func(url string)) (err error) {
	if options.DatabaseURL == "" {
		url, err := os.ReadFile(options.Dir.Path(local.PublicationFile))
		if err != nil {
			return errors.New("no instance on this machine offers a publication login; run `fleetline up` first, or set " +
				publicpage.DatabaseSetting)
		}
		options.DatabaseURL = string(url)
	}
	s := &Server{failed: make(chan error, 1), Parts: app.Parts{Log: slog.New(slog.NewTextHandler(options.Progress, nil))}}
	defer func() { err = errors.Join(err, s.Close()) }()
	loaded, err := loadModel(ctx, options.Model, options.Progress)
	if err != nil {
		return err
	}
	page, err := publicpage.Open(ctx, publicpage.Parts{
		DatabaseURL: options.DatabaseURL, Project: options.Project, Embedder: loaded.Embedder, Library: loaded.Library, Log: s.Parts.Log,
	})
	if fault.Is(err, "database_unavailable") {
		// Leave out the error's advice to try again, which would not fix a wrong login.
		return fmt.Errorf("open the public page's database: %w", fault.From(err).Cause)
	}
	if err != nil {
		return err
	}
	s.onClose(page.DB.Close)
	// The page takes no keys, so listening beyond this machine needs no warning.
	listener, err := listen(Options{Listen: options.Listen, Progress: io.Discard})
	if err != nil {
		return err
	}
	s.serve(listener, page)
	ready(urlOf(listener))
	return s.Wait(ctx)
}

// sharePublicationLogin writes the publication login to a file, for `fleetline demo` to read while the instance runs.
func (s *Server) sharePublicationLogin() error {
	if s.logins.SoleUser {
		return nil
	}
	s.onClose(func() { _ = os.Remove(s.Dir.Path(local.PublicationFile)) })
	return s.Dir.WriteFile(local.PublicationFile, []byte(s.logins.URL(s.Connection.DatabaseURL, grants.Publication)))
}
