package main

// This file reads the rows that the checker needs, straight from the primary.

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
)

type routeVersion struct {
	EventID    string     `json:"-"`
	RouteID    string     `json:"route_id"`
	Version    int64      `json:"version"`
	State      string     `json:"state"`
	Label      string     `json:"label"`
	ReceiptID  string     `json:"receipt_id"`
	CommandID  string     `json:"command_id"`
	Token      string     `json:"token"`
	Trajectory []waypoint `json:"trajectory"`
	Leaving    []string   `json:"leaving"`
	UpdatedAt  time.Time  `json:"updated_at"`
	Preemption struct {
		ByRouteID string    `json:"by_route_id"`
		At        time.Time `json:"at"`
	} `json:"preemption"`
}

// versions are one route's, oldest first.
type versions []routeVersion

func (v versions) has(match func(routeVersion) bool) bool { return slices.ContainsFunc(v, match) }

func scanVersion(row pgx.CollectableRow) (routeVersion, error) {
	var document struct {
		Route routeVersion `json:"route"`
	}
	var packed []byte
	if err := row.Scan(&document.Route.EventID, &packed); err != nil {
		return routeVersion{}, err
	}
	err := json.Unmarshal(store.Unpack(packed), &document)
	return document.Route, err
}

// claimName has the project, since two projects may draw the same id.
type claimName struct {
	project string
	id      int64
}

func (c storedClaim) name() claimName { return claimName{c.Project, c.ID} }

type storedClaim struct {
	Project                 string
	ID                      int64
	Text, Key, Value, State string
	// Conflicts are all that it has ever been in.
	Conflicts, OpenConflicts []int64
}

func (c storedClaim) isCurrent() bool { return c.State == "active" || c.State == "disputed" }

type storedReceipt struct{ ID, RouteID, SHA256 string }

func scanReceipt(row pgx.CollectableRow) (receipt storedReceipt, err error) {
	var packed []byte
	err = row.Scan(&receipt.ID, &receipt.RouteID, &packed)
	receipt.SHA256 = hashOf(store.Unpack(packed))
	return receipt, err
}

type storedChunk struct {
	Project, SourceID, Text string
	// Model is its segment's, and AfreshModel that of the same text when it was stored again after the drill.
	Model, AfreshModel      string
	HasVector, IsAsIfAfresh bool
}

type storedPosition struct {
	RouteID string
	TimeMS  int64
}

func (e *evidence) readDatabase(ctx context.Context, c *cluster) error {
	var (
		failures  [6]error
		all       []routeVersion
		positions []storedPosition
	)
	all, failures[0] = query(ctx, c, scanVersion, `
		SELECT event_id::text, packed_document FROM route_versions UNION ALL SELECT event_id::text, packed_document FROM plan_versions`)
	e.claims, failures[1] = query(ctx, c, pgx.RowToStructByPos[storedClaim], `
		SELECT project, claim_id, text, project || '/' || claim_key, value, state, conflicts.ever, conflicts.open
		FROM claim_states JOIN claim_contents USING (tenant, project, claim_id) LEFT JOIN (
			SELECT claim_id, tenant, project, array_agg(conflict_id) AS ever,
				array_agg(conflict_id) FILTER (WHERE left_revision IS NULL AND k.state = 'open') AS open
			FROM conflict_members JOIN conflict_states k USING (tenant, project, conflict_id) GROUP BY claim_id, tenant, project
		) conflicts USING (tenant, project, claim_id)`)
	e.receipts, failures[2] = query(ctx, c, scanReceipt, `SELECT id, route_id, packed_body FROM receipts`)
	e.chunks, failures[3] = query(ctx, c, pgx.RowToStructByPos[storedChunk], `
		WITH all_chunks AS (
			SELECT k.project, k.source_id, k.text, k.packed_vector, coalesce(string_agg(DISTINCT s.model, ' and '), '') AS model
			FROM chunks k LEFT JOIN search_segments s
				ON (s.tenant, s.project) = (k.tenant, k.project) AND NOT s.of_claims AND k.doc BETWEEN s.first_doc AND s.last_doc
			GROUP BY k.tenant, k.project, k.doc)
		SELECT k.project, k.source_id, k.text, k.model, coalesce(afresh.model, ''),
			coalesce(length(k.packed_vector) > 0, false), coalesce(k.packed_vector = afresh.packed_vector, false)
		FROM all_chunks k LEFT JOIN all_chunks afresh ON afresh.project = 'default' AND afresh.text = k.text
		WHERE k.project <> 'default'`)
	positions, failures[4] = query(ctx, c, pgx.RowToStructByPos[storedPosition], `SELECT route_id, (extract(epoch FROM time) * 1000)::int8 FROM positions`)
	e.outbox, failures[5] = query(ctx, c, pgx.RowTo[string], `SELECT id::text FROM outbox`)

	e.routes, e.positions = map[string]versions{}, map[storedPosition]bool{}
	slices.SortFunc(all, func(a, b routeVersion) int { return int(a.Version - b.Version) })
	for _, v := range all {
		e.routes[v.RouteID] = append(e.routes[v.RouteID], v)
	}
	for _, p := range positions {
		e.positions[p] = true
	}
	return errors.Join(failures[:]...)
}
