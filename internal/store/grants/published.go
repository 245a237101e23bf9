package grants

// PublishedSchema holds a view of each table that the public page reads, under
// the table's own name. It leads the publication login's search path, so the
// same queries serve everyone, while that login holds no privilege on the tables.
const (
	PublishedSchema       = "published"
	PublicationSearchPath = PublishedSchema + ", public"
)

// Conditions on a row t.
const (
	inProject    = `(t.tenant, t.project) IN (SELECT tenant, project FROM public.published_projects)`
	inTenant     = `t.tenant IN (SELECT tenant FROM public.published_projects)`
	sharedInside = inProject + ` AND coalesce(t.private_to, '') = ''`
	ofClaim      = `(t.tenant, t.project, t.claim_id) IN (SELECT tenant, project, id FROM public.claims WHERE private_to = '') AND ` + inProject
	ofConflict   = `(t.tenant, t.project, t.conflict_id) IN (SELECT tenant, project, id FROM public.conflicts WHERE private_to = '') AND ` + inProject
	ofEvent      = `t.event_id IN (SELECT id FROM public.outbox t WHERE ` + sharedEvent + `)`
	sharedEvent  = inProject + ` AND t.audience <> 'agent' AND ` + NotInherited
	// NotInherited leaves out the events of a deleted project that had the same name.
	NotInherited = `NOT EXISTS (SELECT 1 FROM public.outbox d
		WHERE d.type = 'project.deleted' AND d.tenant = t.tenant AND d.subject_id = t.project AND d.occurred_at >= t.occurred_at)`
)

// View is the part of a table that is public.
type View struct {
	Table string
	Where string
}

// PublishedViews lists what the public page can read.
func PublishedViews() []View {
	return []View{
		{"projects", `(t.tenant, t.name) IN (SELECT tenant, project FROM public.published_projects)`},

		{"search_models", inProject},
		{"chunks", inProject},
		{"search_segments", sharedInside},
		{"search_blocks", inProject + ` AND t.segment_id IN (SELECT id FROM public.search_segments t WHERE ` + sharedInside + `)`},
		{"search_claims", sharedInside},
		{"search_hidden_claims", ofClaim},
		{"search_claim_changes", ofClaim},

		{"claims", sharedInside},
		{"claim_contents", ofClaim},
		{"claim_citations", ofClaim},
		{"claim_states", ofClaim},
		{"claim_versions", ofClaim},
		{"memory_counts", sharedInside},
		{"conflicts", sharedInside},
		{"conflict_states", ofConflict},
		{"conflict_versions", ofConflict},
		{"conflict_reasons", ofConflict},
		{"conflict_members", ofConflict},
		{"conflict_successions", ofConflict},

		{"routes", inProject},
		{"route_versions", inProject},
		{"plan_versions", inProject},
		{"positions", inProject},
		{"receipts", inProject},
		{"structure_versions", ofEvent},
		{"demo_races", inTenant},
		{"demo_brokers", inTenant},

		{"outbox", sharedEvent},
		{"ledger_entries", ofEvent},
		{"ledger_heads", inTenant},
		{"archived_objects", `t.name IN (SELECT 'receipts/' || id || '.json' FROM public.receipts t WHERE ` + inProject + `)`},

		// Receipts and conflicts cite the rulebook, and its chain verifies only whole.
		{"rulebook_versions", inTenant},
		{"rulebook_activations", inTenant},
	}
}
