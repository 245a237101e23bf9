package airspacedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

var (
	commands = store.History{
		Table:   "commands",
		Key:     []string{"id"},
		Columns: []string{"project", "kind", "vehicle_id", "route_id", "receipt_id", "issued_at"},
	}
	commandAcks = store.History{
		Table:   "command_acks",
		Key:     []string{"command_id"},
		Columns: []string{"delivered_by", "delivered_at"},
	}
)

func scanCommand(row pgx.CollectableRow) (airspace.Command, error) {
	c := airspace.Command{State: airspace.Pending}
	var deliveredAt *time.Time
	err := row.Scan(&c.ID, &c.Project, &c.Kind, &c.VehicleID, &c.RouteID, &c.ReceiptID, &c.IssuedAt, &deliveredAt, &c.DeliveredBy)
	if deliveredAt != nil {
		c.State, c.DeliveredAt = airspace.Delivered, *deliveredAt
	}
	return c, err
}

func (w writer) PutCommand(c airspace.Command, issuedBy event.Event) error {
	return commands.Insert(w.Tx, issuedBy.Tenant, issuedBy.ID, c.ID, c.Project, string(c.Kind), c.VehicleID, c.RouteID, c.ReceiptID, c.IssuedAt)
}

func (w writer) PutDelivery(c airspace.Command, e event.Event) error {
	if err := commandAcks.Insert(w.Tx, e.Tenant, e.ID, c.ID, c.DeliveredBy, c.DeliveredAt); err != nil {
		return err
	}
	return w.Append(e)
}

func (r reader) Command(ctx context.Context, tenant, project, id string) (*airspace.Command, error) {
	return store.Optional(store.One(ctx, r.q, scanCommand, `
		SELECT c.id, c.project, c.kind, c.vehicle_id, c.route_id, c.receipt_id, c.issued_at, a.delivered_at, coalesce(a.delivered_by, '')
		FROM commands c LEFT JOIN command_acks a ON a.tenant = c.tenant AND a.command_id = c.id
		WHERE c.tenant = $1 AND c.project = $2 AND c.id = $3`, tenant, project, id))
}

func (r reader) Commands(ctx context.Context, tenant, project string, state airspace.CommandState, page airspace.Page) ([]airspace.Command, error) {
	return store.All(ctx, r.q, scanCommand, `
		SELECT c.id, c.project, c.kind, c.vehicle_id, c.route_id, c.receipt_id, c.issued_at, a.delivered_at, coalesce(a.delivered_by, '')
		FROM commands c LEFT JOIN command_acks a ON a.tenant = c.tenant AND a.command_id = c.id
		WHERE c.tenant = $1 AND c.project = $2 AND c.id > $3 AND ($4 = '' OR ($4 = 'pending') = (a.command_id IS NULL))
		ORDER BY c.id LIMIT $5`,
		tenant, project, page.Cursor, state, page.Limit)
}
