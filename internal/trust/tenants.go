package trust

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// ProjectUnpublished is the type of the event that closes a project to the public.
const ProjectUnpublished = "project.unpublished"

// A tenant's name appears in archive paths, so it is kept plain.
var tenantName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}$`)

// CheckTenantName refuses a name that no tenant may have.
func CheckTenantName(field, name string) error {
	if !tenantName.MatchString(name) {
		return fault.Field(field, "must be 1 to 63 lowercase letters, digits and hyphens")
	}
	return nil
}

// CheckProjectName returns a project's name trimmed, or refuses one that no key may have.
func CheckProjectName(name string) (string, error) {
	name, err := wire.Label("project", name, maxNameBytes)
	if strings.HasPrefix(name, "_") {
		return "", fault.Field("project", "may not start with an underscore, which marks reserved projects")
	}
	return name, err
}

// Project is a team's or an operator's memory inside a tenant.
type Project struct {
	Name      string     `json:"name"`
	CreatedAt time.Time  `json:"created_at"`
	Published bool       `json:"published" doc:"Whether the public page's login may read it."`
	DeletedAt *time.Time `json:"deleted_at,omitzero" doc:"Set on a deleted project whose flights remain. Only admins and auditors can read them."`
}

// CheckOpen refuses newcomers to a deleted project, who would inherit its flights.
func (p Project) CheckOpen() error {
	if p.DeletedAt == nil {
		return nil
	}
	return fault.New(fault.Conflict, "project_deleted", "project %q was deleted, and its name stays with its flights; choose another name", p.Name)
}

// TenantStore keeps tenants and their projects.
type TenantStore interface {
	// Projects returns none for an unknown tenant.
	Projects(ctx context.Context, tenant string) ([]Project, error)
	Project(ctx context.Context, tenant, name string) (project Project, found bool, err error)
	// AddProject changes nothing if the project is there, and fails if that is not open.
	AddProject(ctx context.Context, tenant, project string) error
	// SetPublished appends changed only if the project was not so already.
	SetPublished(ctx context.Context, project string, published bool, changed event.Event) error
}

// Tenants manages tenants and their projects.
type Tenants struct {
	Store TenantStore
	Keys  *Keys
}

// Create makes a tenant and returns its first admin key. No API key can do this,
// since each belongs to one tenant: it takes a database credential.
func (t Tenants) Create(ctx context.Context, name string) (IssuedKey, error) {
	if err := CheckTenantName("the tenant's name", name); err != nil {
		return IssuedKey{}, err
	}
	projects, err := t.Store.Projects(ctx, name)
	if err != nil {
		return IssuedKey{}, err
	}
	if len(projects) > 0 || name == scope.DemoTenant {
		return IssuedKey{}, fault.New(fault.Conflict, "tenant_exists",
			"the name %q is taken; if that tenant's admin key is lost, run `fleetline tenants recover %s`", name, name)
	}
	return t.issueAdminKey(ctx, name)
}

// Recover issues another admin key for a tenant that has lost its own.
func (t Tenants) Recover(ctx context.Context, name string) (IssuedKey, error) {
	projects, err := t.Store.Projects(ctx, name)
	if err != nil {
		return IssuedKey{}, err
	}
	if len(projects) == 0 {
		return IssuedKey{}, fault.Missing("tenant %q", name)
	}
	return t.issueAdminKey(ctx, name)
}

func (t Tenants) issueAdminKey(ctx context.Context, tenant string) (IssuedKey, error) {
	operator := scope.Caller{Tenant: tenant, Project: scope.DefaultProject, Agent: "operator"}
	return t.Keys.Create(ctx, operator, KeyRequest{Project: scope.DefaultProject, Agent: "admin", Roles: scope.AllRoles()})
}

// ProjectList is a tenant's projects, by name.
type ProjectList struct {
	Projects []Project `json:"projects"`
}

// Projects lists the admin's tenant.
func (t Tenants) Projects(ctx context.Context, admin scope.Caller) (ProjectList, error) {
	projects, err := t.Store.Projects(ctx, admin.Tenant)
	return ProjectList{projects}, err
}

// OwnProject describes the caller's project, so that anyone can tell whether what they write there is public.
func (t Tenants) OwnProject(ctx context.Context, caller scope.Caller) (Project, error) {
	project, _, err := t.Store.Project(ctx, caller.Tenant, caller.Project)
	project.Name = caller.Project
	return project, err
}

// ProjectName names a project in the admin's own tenant.
type ProjectName struct {
	Name string `json:"name"`
}

// AddProject creates an empty project, unless the admin's tenant has it already.
func (t Tenants) AddProject(ctx context.Context, admin scope.Caller, request ProjectName) (ProjectName, error) {
	name, err := CheckProjectName(request.Name)
	if err != nil {
		return ProjectName{}, err
	}
	return ProjectName{name}, t.Store.AddProject(ctx, admin.Tenant, name)
}

// SetPublished opens a project to the public page's login, or closes it.
func (t Tenants) SetPublished(ctx context.Context, admin scope.Caller, name string, published bool) (Project, error) {
	project, found, err := t.Store.Project(ctx, admin.Tenant, name)
	if err != nil {
		return Project{}, err
	}
	if !found {
		return Project{}, fault.Missing("project %q", name)
	}
	eventType := ProjectUnpublished
	if project.Published = published; published {
		eventType = "project.published"
	}
	// The project's own agents should hear that the public can read them.
	changed := event.New(admin, eventType, name, t.Keys.Now())
	changed.Project = name
	return project, t.Store.SetPublished(ctx, name, published, changed)
}
