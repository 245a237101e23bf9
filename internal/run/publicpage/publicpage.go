// Package publicpage wires the public page, for both the local command and the Lambda function.
package publicpage

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/server/public"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/model"
)

// DatabaseSetting holds the URL of the public page's database login.
const DatabaseSetting = "FLEETLINE_PUBLICATION_DATABASE_URL"

// publicationPrefix starts the page's own settings: DatabaseSetting, and on AWS the one that names its secret.
const publicationPrefix = "FLEETLINE_PUBLICATION_"

// anyDatabaseSetting matches the drivers' own settings, and any of ours that leads to a database.
var anyDatabaseSetting = regexp.MustCompile(`^(PG[A-Z]+(_TIMEOUT)?|DATABASE_URL|FLEETLINE_\w*DATABASE\w*)$`)

// RefuseOtherDatabaseSettings fails if environ, as os.Environ gives it, has a setting
// through which the public page could reach the database under another login.
func RefuseOtherDatabaseSettings(environ []string) error {
	var others []string
	for _, setting := range environ {
		name, value, _ := strings.Cut(setting, "=")
		if value != "" && anyDatabaseSetting.MatchString(name) && !strings.HasPrefix(name, publicationPrefix) {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		slices.Sort(others)
		return fmt.Errorf("the public page may hold no database setting but its own; unset %s", strings.Join(others, ", "))
	}
	return nil
}

// Parts is what the public page runs on.
type Parts struct {
	// DatabaseURL is the publication login's.
	DatabaseURL string
	Tune        []store.Tuning
	// Project is the one that visitors search, as TENANT/PROJECT. Empty means the demo's.
	Project  string
	Embedder model.Embedder
	Library  search.Library
	Log      *slog.Logger
}

// Page serves the public page and its read-only routes.
type Page struct {
	http.Handler
	DB *store.DB
}

// Open connects as the publication login, and refuses any other. The caller closes its DB.
func Open(ctx context.Context, parts Parts) (*Page, error) {
	tenant, project, ok := strings.Cut(cmp.Or(parts.Project, scope.DemoTenant+"/demo"), "/")
	if !ok || tenant == "" || project == "" {
		return nil, fmt.Errorf("the public project must be given as TENANT/PROJECT, not as %q", parts.Project)
	}
	db, err := store.Open(ctx, parts.DatabaseURL, append(slices.Clip(parts.Tune), store.AsPublication)...)
	if err != nil {
		return nil, err
	}
	// It may be published later, so this does not stop the page.
	if published, err := (trustdb.Store{DB: db}).HasProject(ctx, tenant, project); err == nil && !published {
		parts.Log.Warn("searches will find nothing until an admin runs `fleetline projects publish`", "tenant", tenant, "project", project)
	}
	services, err := app.NewServices(ctx, app.Parts{DB: db, Log: parts.Log, Embedder: parts.Embedder, Library: parts.Library})
	if err != nil {
		db.Close()
		return nil, err
	}
	services.Access.Public, services.Airspace.OnlyPublished = true, true
	demo.Mount(services, db)
	return &Page{Handler: services.Handler(public.Routes(services, tenant, project)), DB: db}, nil
}
