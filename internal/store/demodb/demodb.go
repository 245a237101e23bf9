// Package demodb is the SQL behind package demo.
package demodb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
)

var (
	races   = store.History{Table: "demo_races", Key: []string{"ran_at"}, Columns: []string{"race"}}
	brokers = store.History{Table: "demo_brokers", Key: []string{"region", "changed_at"}, Columns: []string{"state"}}
)

// Histories lists the tables that the audit checks against the ledger.
func Histories() []store.History { return []store.History{races, brokers} }

// Store implements demo.Store.
type Store struct{ *store.DB }

// AddProjects implements demo.Store.
func (s Store) AddProjects(ctx context.Context, projects []string, at time.Time) error {
	return s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		tx.Write(`INSERT INTO tenants (name, created_at) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, scope.DemoTenant, at)
		tx.Write(`INSERT INTO projects (tenant, name, created_at) SELECT $1, unnest($2::text[]), $3
			ON CONFLICT (tenant, name) DO NOTHING`, scope.DemoTenant, projects, at)
		return nil
	})
}

// LastRace implements demo.Store.
func (s Store) LastRace(ctx context.Context) (*demo.Race, error) {
	return store.Optional(store.One(ctx, s.DB, store.RowToJSON[demo.Race],
		`SELECT race FROM demo_races WHERE tenant = $1 ORDER BY ran_at DESC, event_id DESC LIMIT 1`, scope.DemoTenant))
}

// SaveRace implements demo.Store.
func (s Store) SaveRace(ctx context.Context, request once.Request, ran event.Event, race demo.Race) error {
	document, err := store.JSONText(race)
	if err != nil {
		return err
	}
	return s.save(ctx, request, ran, race, func(tx *store.Tx) error {
		return races.Insert(tx, ran.Tenant, ran.ID, ran.OccurredAt, document)
	})
}

// Brokers implements demo.Store.
func (s Store) Brokers(ctx context.Context) ([]demo.Broker, error) {
	return store.All(ctx, s.DB, pgx.RowToStructByPos[demo.Broker],
		`SELECT DISTINCT ON (region) region, state, changed_at FROM demo_brokers WHERE tenant = $1
		ORDER BY region, changed_at DESC, event_id DESC`, scope.DemoTenant)
}

// SaveBrokers implements demo.Store.
func (s Store) SaveBrokers(ctx context.Context, request once.Request, change event.Event, changed []demo.Broker, reply any) error {
	return s.save(ctx, request, change, reply, func(tx *store.Tx) error {
		for _, broker := range changed {
			if err := brokers.Insert(tx, change.Tenant, change.ID, broker.Region, broker.ChangedAt, string(broker.State)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s Store) save(ctx context.Context, request once.Request, happened event.Event, reply any, insert func(*store.Tx) error) error {
	return s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		if err := insert(tx); err != nil {
			return err
		}
		if err := tx.Append(happened); err != nil {
			return err
		}
		return tx.SaveReply(request, reply)
	})
}
