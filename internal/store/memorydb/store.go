// Package memorydb is the SQL of claims and conflicts.
package memorydb

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/schema"
	"github.com/fleetline/fleetline/internal/store/searchdb"
)

// Store implements memory.Store.
type Store struct{ *store.DB }

// Read implements memory.Store.
func (s Store) Read(ctx context.Context, caller scope.Caller, view memory.View, read func(memory.Reader) error) error {
	return s.View(ctx, func(tx *store.Tx) error { return read(reader{tx, caller, view}) })
}

// Glance implements memory.Store.
func (s Store) Glance(caller scope.Caller, view memory.View) memory.Reader {
	return reader{s.DB, caller, view}
}

// Write implements memory.Store.
func (s Store) Write(ctx context.Context, caller scope.Caller, contendsFor string, work func(memory.Tx) error) error {
	// An id drawn twice, or a revision that another writer has taken, is put right by running again.
	options := store.TxOptions{RaceConstraints: []string{"claims_pkey", "conflicts_pkey", "claim_versions_pkey", "conflict_versions_pkey"}}
	if contendsFor != "" {
		options.QueueOn = []string{"claims/" + caller.Tenant + "/" + caller.Project + "/" + contendsFor}
	}
	return s.Transact(ctx, options, func(tx *store.Tx) error { return work(writer{tx, reader{q: tx, caller: caller}}) })
}

// Describe implements memory.Store.
func (s Store) Describe(ctx context.Context) (database memory.Database, err error) {
	if database.SchemaVersion, err = schema.Check(ctx, s.DB); err != nil {
		return database, err
	}
	var batch pgx.Batch
	batch.Queue(`SELECT version(), '[1,0]'::vector <=> '[1,0]'::vector = 0,
			count(*) FILTER (WHERE indexname = 'search_claim_vectors_by_embedding') > 0,
			count(*) FILTER (WHERE indexname IN ('search_blocks_pkey', 'search_claim_postings_pkey')) = 2,
			count(*) FILTER (WHERE indexname = 'conflict_members_by_claim') > 0,
			count(*) FILTER (WHERE indexname = 'claim_citations_by_chunk') > 0
		FROM pg_indexes WHERE schemaname = 'public'`).QueryRow(func(row pgx.Row) error {
		return row.Scan(&database.Version, &database.CosineDistanceSupported, &database.VectorIndex,
			&database.LexicalIndex, &database.ConflictMembershipIndex, &database.ClaimSupportChunkIndex)
	})
	err = s.Send(ctx, &batch)
	return database, err
}

// reader implements memory.Reader.
type reader struct {
	q      store.Querier
	caller scope.Caller
	view   memory.View
}

// args returns the named arguments of the caller and the view, with more.
func (r reader) args(more pgx.NamedArgs) pgx.NamedArgs {
	args := pgx.NamedArgs{
		"tenant": r.caller.Tenant, "project": r.caller.Project, "agent": r.caller.Agent, "as_of": r.view.AsOf, "lapsed_by": r.view.LapsedBy,
	}
	maps.Copy(args, more)
	return args
}

// The functions below build conditions from table aliases and constants, never from input.

// own keeps the rows of alias to the caller's project.
func own(alias string) string {
	return alias + ".tenant = @tenant AND " + alias + ".project = @project"
}

// visible also leaves out other agents' private rows.
func (r reader) visible(alias string) string {
	return own(alias) + when(!r.view.Everyone, alias+".private_to IN ('', @agent)")
}

// byThen leaves out rows whose column is later than the view.
func (r reader) byThen(column string) string { return when(!r.view.AsOf.IsZero(), column+" <= @as_of") }

// when adds a condition that applies. One left out, rather than disabled by an
// argument, lets each statement have a plan that suits it.
func when(applies bool, condition string) string {
	if !applies {
		return ""
	}
	return " AND " + condition
}

func limit(rows int) string {
	if rows == 0 {
		return ""
	}
	return " LIMIT @limit"
}

// joinState joins, as s, the revision that the view sees of the claim or conflict whose id is in idColumn.
func (r reader) joinState(entity, idColumn string) string {
	match := own("s") + " AND s." + entity + "_id = " + idColumn
	if r.view.AsOf.IsZero() {
		return joinOne(entity+"_states", "s", match)
	}
	return joinOne(entity+"_versions", "s", match+" AND s.changed_at <= @as_of ORDER BY s.revision DESC")
}

// joinOne looks up one row of table for each row so far. The LIMIT fixes the order of the join,
// which a planner without statistics may otherwise turn round, and so make quadratic.
func joinOne(table, alias, where string) string {
	return " JOIN LATERAL (SELECT * FROM " + table + " " + alias + " WHERE " + where + " LIMIT 1) " + alias + " ON true"
}

// numbers converts ids, which the driver would otherwise bind as text because they have a String method.
func numbers(ids []memory.ID) []int64 {
	converted := make([]int64, len(ids))
	for i, id := range ids {
		converted[i] = int64(id)
	}
	return converted
}

func (r reader) Rules(ctx context.Context) (memory.Rulebook, error) {
	rulebook := memory.Rulebook{Rules: memory.DefaultRules()}
	var batch pgx.Batch
	store.QueueRules(&batch, r.caller.Tenant, memory.RulesSection, &rulebook.Version, &rulebook.Rules)
	err := r.q.Send(ctx, &batch)
	return rulebook, err
}

func (r reader) Chunks(ctx context.Context, chunkIDs []string) (map[string]chunk.Coordinates, error) {
	return searchdb.Coordinates(ctx, r.q, r.caller, chunkIDs)
}
