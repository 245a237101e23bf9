package memorydb

import (
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// Histories returns the tables that the audit compares with their events.
func Histories() []store.History {
	return []store.History{
		claims, claimContents, claimVersions, claimReasons, conflicts, conflictVersions, conflictReasons, conflictSuccessions,
	}
}

var (
	claims = store.History{
		Table: "claims", Key: []string{"id"},
		Columns: []string{
			"project", "kind", "subject", "predicate", "claim_key", "polarity", "many_valued", "confidence",
			"valid_from", "valid_to", "actor", "private_to", "created_at",
		},
	}
	claimContents = store.History{
		Table: "claim_contents", Key: []string{"claim_id"},
		Columns:  []string{"project", "salt", "value_digest", "value", "text", "support"},
		ErasedBy: memory.ClaimForgotten,
	}
	claimVersions = store.History{
		Table: "claim_versions", Key: []string{"claim_id", "revision"},
		Columns: []string{
			"project", "type", "state", "actor", "changed_at", "conflict_id", "supersedes", "superseded_by", "relation", "related_to",
		},
		Drift: differences("claim_states",
			`SELECT project, claim_id, claim_key, revision, state, superseded_by, changed_at FROM claim_states WHERE tenant = $1`,
			`SELECT DISTINCT ON (v.project, v.claim_id) v.project, v.claim_id, c.claim_key, v.revision, v.state, v.superseded_by, v.changed_at
			FROM claim_versions v JOIN claims c ON c.tenant = v.tenant AND c.project = v.project AND c.id = v.claim_id
			WHERE v.tenant = $1 ORDER BY v.project, v.claim_id, v.revision DESC`),
	}
	claimReasons = store.History{
		Table: "claim_reasons", Key: []string{"claim_id", "revision"},
		Columns:  []string{"project", "salt", "reason"},
		ErasedBy: memory.ReasonsErased,
	}

	conflicts = store.History{
		Table: "conflicts", Key: []string{"id"},
		Columns: []string{"project", "claim_key", "subject", "predicates", "detector", "declared_values", "private_to", "detected_at"},
		Drift: differences("conflict_members",
			`SELECT project, conflict_id, claim_id, joined_revision, left_revision FROM conflict_members WHERE tenant = $1`,
			`SELECT v.project, v.conflict_id, joined.id, v.revision, (SELECT min(later.revision) FROM conflict_versions later
				WHERE later.tenant = $1 AND later.project = v.project AND later.conflict_id = v.conflict_id
				AND later.revision > v.revision AND joined.id = ANY(later.left_ids))
			FROM conflict_versions v, unnest(v.joined_ids) AS joined (id) WHERE v.tenant = $1`),
	}
	conflictVersions = store.History{
		Table: "conflict_versions", Key: []string{"conflict_id", "revision"},
		Columns: []string{
			"project", "type", "state", "actor", "changed_at", "rulebook_version", "resolution_kind", "lapses_at", "joined_ids", "left_ids",
		},
		Drift: differences("conflict_states",
			`SELECT project, conflict_id, revision, state, changed_at, lapses_at FROM conflict_states WHERE tenant = $1`,
			`SELECT DISTINCT ON (project, conflict_id) project, conflict_id, revision, state, changed_at, lapses_at
			FROM conflict_versions WHERE tenant = $1 ORDER BY project, conflict_id, revision DESC`),
	}
	conflictReasons = store.History{
		Table: "conflict_reasons", Key: []string{"conflict_id", "revision"},
		Columns:  []string{"project", "salt", "reason"},
		ErasedBy: memory.ReasonsErased,
	}
	conflictSuccessions = store.History{
		Table: "conflict_successions", Key: []string{"conflict_id"},
		Columns: []string{"project", "successor_id", "replaced_at"},
	}
)

// differences names the rows that are in only one of two queries. Each query selects a project and an id first.
func differences(table, stored, derived string) string {
	return `WITH stored AS (` + stored + `), derived AS (` + derived + `)
		SELECT DISTINCT '` + table + `/' || id::text FROM (
			(SELECT * FROM stored EXCEPT SELECT * FROM derived) UNION ALL (SELECT * FROM derived EXCEPT SELECT * FROM stored)
		) AS differing (project, id) ORDER BY 1`
}
