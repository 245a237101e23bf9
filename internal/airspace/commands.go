package airspace

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// CommandKind is what a vehicle is told.
type CommandKind string

// Move grants what a receipt says, in place of any earlier one. Revoke withdraws every token of a
// route. Warn says that something now bars it, or that it is off its booking.
const (
	Move   CommandKind = "move"
	Revoke CommandKind = "revoke"
	Warn   CommandKind = "warn"
)

// CommandState says whether the operator has acknowledged a command.
type CommandState string

// The states of a command.
const (
	Pending   CommandState = "pending"
	Delivered CommandState = "delivered"
)

// Command is an instruction for a vehicle, written in the transaction that decided it.
type Command struct {
	ID          string       `json:"id"`
	Kind        CommandKind  `json:"kind" enum:"move,revoke,warn"`
	State       CommandState `json:"state" enum:"pending,delivered"`
	Project     string       `json:"project"`
	VehicleID   string       `json:"vehicle_id"`
	RouteID     string       `json:"route_id"`
	ReceiptID   string       `json:"receipt_id"`
	IssuedAt    time.Time    `json:"issued_at"`
	DeliveredAt time.Time    `json:"delivered_at,omitzero"`
	DeliveredBy string       `json:"delivered_by,omitempty"`
}

// CommandList is a page of commands, oldest first.
type CommandList struct {
	Commands []Command `json:"commands"`
	Cursor   string    `json:"cursor,omitempty"`
}

// Acknowledged is the reply to an acknowledgement.
type Acknowledged struct {
	Command
	once.Flag
}

func newCommand(kind CommandKind, route RouteRecord) Command {
	return Command{
		ID: uuid.Must(uuid.NewV7()).String(), Kind: kind, State: Pending, Project: route.Project,
		VehicleID: route.Vehicle.ID, RouteID: route.ID, ReceiptID: route.ReceiptID, IssuedAt: route.UpdatedAt,
	}
}

// Commands lists the project's commands in one state, or in either.
func (s *Service) Commands(ctx context.Context, caller scope.Caller, state CommandState, page Page) (CommandList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return CommandList{}, err
	}
	if state != "" && state != Pending && state != Delivered {
		return CommandList{}, fault.Field("state", "must be pending or delivered")
	}
	commands, err := s.Store.Commands(ctx, caller.Tenant, caller.Project, state, page)
	more := len(commands) == page.Limit
	return CommandList{Commands: commands, Cursor: nextCursor(commands, more, func(c Command) string { return c.ID })}, err
}

// Acknowledge records that a command has reached its vehicle. Doing so again changes nothing.
func (s *Service) Acknowledge(ctx context.Context, caller scope.Caller, key, commandID string) (Acknowledged, error) {
	call, err := beginWrite(caller, scope.Fly, key, "commands.acknowledge", commandID)
	if err != nil {
		return Acknowledged{}, err
	}
	return write(ctx, s, call, func(tx Tx) (Acknowledged, error) {
		command, err := tx.Command(ctx, caller.Tenant, caller.Project, commandID)
		switch {
		case err != nil:
			return Acknowledged{}, err
		case command == nil:
			return Acknowledged{}, fault.Missing("command %q", commandID)
		case command.State == Delivered:
			return Acknowledged{Command: *command}, nil
		}
		command.State, command.DeliveredAt, command.DeliveredBy = Delivered, s.Now(), caller.Agent
		delivered := event.New(caller, "command.delivered", command.ID, command.DeliveredAt)
		delivered.Facts = map[string]any{"route_id": command.RouteID, "kind": command.Kind}
		return Acknowledged{Command: *command}, tx.PutDelivery(*command, delivered)
	})
}
