// Package demodb is the SQL behind package demo.
package demodb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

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

// Store keeps the demo's state where every server process sees it.
type Store struct{ *store.DB }

// AddProjects creates the demo tenant and its projects if they are new.
func (s Store) AddProjects(ctx context.Context, projects []string, at time.Time) error {
	return s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		tx.Write(`INSERT INTO tenants (name, created_at) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, scope.DemoTenant, at)
		tx.Write(`INSERT INTO projects (tenant, name, created_at) SELECT $1, unnest($2::text[]), $3
			ON CONFLICT (tenant, name) DO NOTHING`, scope.DemoTenant, projects, at)
		return nil
	})
}

// LastRace decodes the document that SaveRace last stored. It returns nil before the first race.
func LastRace[Race any](ctx context.Context, s Store) (*Race, error) {
	return store.Optional(store.One(ctx, s.DB, store.RowToJSON[Race],
		`SELECT race FROM demo_races WHERE tenant = $1 ORDER BY ran_at DESC, event_id DESC LIMIT 1`, scope.DemoTenant))
}

// SaveRace stores race as a JSON document, and as the reply to request.
func (s Store) SaveRace(ctx context.Context, request once.Request, ran event.Event, race any) error {
	document, err := store.JSONText(race)
	if err != nil {
		return err
	}
	return s.save(ctx, request, ran, race, func(tx *store.Tx) error {
		return races.Insert(tx, ran.Tenant, ran.ID, ran.OccurredAt, document)
	})
}

// BrokerChange is a row of demo_brokers.
type BrokerChange struct {
	Region, State string
	ChangedAt     time.Time
}

// LatestBrokerChanges returns the last change of each broker that has ever had one.
func (s Store) LatestBrokerChanges(ctx context.Context) ([]BrokerChange, error) {
	return store.All(ctx, s.DB, pgx.RowToStructByPos[BrokerChange],
		`SELECT DISTINCT ON (region) region, state, changed_at FROM demo_brokers WHERE tenant = $1
		ORDER BY region, changed_at DESC, event_id DESC`, scope.DemoTenant)
}

// SetBrokers puts the brokers of regions in a state, as of the change event's time.
func (s Store) SetBrokers(ctx context.Context, request once.Request, change event.Event, regions []string, state string, reply any) error {
	return s.save(ctx, request, change, reply, func(tx *store.Tx) error {
		for _, region := range regions {
			if err := brokers.Insert(tx, change.Tenant, change.ID, region, change.OccurredAt, state); err != nil {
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
