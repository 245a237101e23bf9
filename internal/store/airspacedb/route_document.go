package airspacedb

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/store"
)

// routeDocument is the stored form of a route's version. Documents are never rewritten, so a member
// keeps its name and meaning for good, and record must make sense of one that is absent.
type routeDocument struct {
	Route      routeMembers           `json:"route"`
	Flight     flight.Flight          `json:"flight"`
	EnergyPct  float64                `json:"energy_pct,omitzero"`
	Draft      *airspace.EpisodeDraft `json:"lesson,omitzero"`
	Tiles      []int64                `json:"tiles,omitempty"`
	ReplacedAt int64                  `json:"replaced_at,omitzero"`
	Warned     []string               `json:"warned,omitempty"`
	Stray      *geometry.Prism        `json:"stray,omitzero"`
}

type routeMembers struct {
	ID      string         `json:"route_id"`
	Version int64          `json:"version"`
	State   airspace.State `json:"state"`
	Overdue bool           `json:"overdue"`
	Project string         `json:"project"`
	Agent   string         `json:"agent"`
	airspace.Filing
	airspace.Finding
	airspace.Amendments

	ReceiptID    string    `json:"receipt_id,omitempty"`
	Token        string    `json:"token,omitempty"`
	RetryCount   *int      `json:"retry_count,omitzero"`
	CommandID    string    `json:"command_id,omitempty"`
	EpisodeID    string    `json:"episode_id,omitempty"`
	CancelReason string    `json:"cancel_reason,omitempty"`
	DueAt        time.Time `json:"due_at"`
	UpdatedAt    time.Time `json:"updated_at"`
}

func documentOf(r airspace.RouteRecord) routeDocument {
	return routeDocument{
		Route: routeMembers{
			ID: r.ID, Version: r.Version, State: r.State, Overdue: r.Overdue, Project: r.Project, Agent: r.Agent,
			Filing: r.Filing, Finding: r.Finding, Amendments: r.Amendments,
			ReceiptID: r.ReceiptID, Token: r.Token, RetryCount: r.RetryCount, CommandID: r.CommandID,
			EpisodeID: r.EpisodeID, CancelReason: r.CancelReason, DueAt: r.DueAt, UpdatedAt: r.UpdatedAt,
		},
		Flight: r.Flight, EnergyPct: r.EnergyPct, Draft: r.Draft, Tiles: r.Tiles, ReplacedAt: r.ReplacedAt, Warned: r.Warned, Stray: r.Stray,
	}
}

func (d routeDocument) record() airspace.RouteRecord {
	r := d.Route
	if len(r.FiledVolumes) == 0 {
		r.FiledVolumes = r.Volumes // format 1 never moved a volume, so it stored them once
	}
	return airspace.RouteRecord{
		ID: r.ID, Version: r.Version, State: r.State, Overdue: r.Overdue, Project: r.Project, Agent: r.Agent,
		Filing: r.Filing, Finding: r.Finding, Amendments: r.Amendments,
		ReceiptID: r.ReceiptID, Token: r.Token, RetryCount: r.RetryCount, CommandID: r.CommandID,
		EpisodeID: r.EpisodeID, CancelReason: r.CancelReason, DueAt: r.DueAt, UpdatedAt: r.UpdatedAt,
		Flight: d.Flight, EnergyPct: d.EnergyPct, Draft: d.Draft, Tiles: d.Tiles, ReplacedAt: d.ReplacedAt, Warned: d.Warned, Stray: d.Stray,
	}
}

func scanRoute(row pgx.CollectableRow) (airspace.RouteRecord, error) {
	document, err := store.RowToJSON[routeDocument](row)
	return document.record(), err
}
