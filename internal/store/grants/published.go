package grants

// PublishedSchema holds a view of each table that the public page reads, under
// the table's own name. It leads the publication login's search path, so the
// same queries serve everyone, while that login holds no privilege on the tables.
const PublishedSchema = "published"

// Conditions on a row t.
const (
	inPublishedProject = `(t.tenant, t.project) IN (SELECT tenant, project FROM public.published_projects)`
	inPublishedTenant  = `t.tenant IN (SELECT tenant FROM public.published_projects)`
	notPrivate         = inPublishedProject + ` AND t.private_to = ''`
	ofPublishedClaim   = `EXISTS (SELECT 1 FROM published.claims c WHERE (c.tenant, c.project, c.id) = (t.tenant, t.project, t.claim_id))`
	ofPublishedDispute = `EXISTS (SELECT 1 FROM published.conflicts c WHERE (c.tenant, c.project, c.id) = (t.tenant, t.project, t.conflict_id))`
)

// View is the part of a table that is public.
type View struct {
	Table string
	Where string
}

// PublishedViews lists the views, each after those that it refers to.
func PublishedViews() []View {
	return []View{
		{"search_models", inPublishedProject},
		{"chunks", inPublishedProject},
		{"search_segments", inPublishedProject},
		{"search_blocks", inPublishedProject},
	}
}
