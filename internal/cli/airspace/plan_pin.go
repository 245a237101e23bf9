package airspace

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/kernel/signing"
)

// A file can give another request each time that it is read: its departure may count from now, and the
// server makes up a vehicle's id. The functions here pin both, so that a repeated command is a replay.

// pinDeparture turns a departure that counts from now into the time that it came to.
func pinDeparture(cmd *cobra.Command, mission client.FileReply) {
	if command.String(cmd, "depart") == "" && !mission.DepartureAssumed {
		return
	}
	// A shape that cannot be decoded will be refused by the planner, so it will not be repeated.
	if shape, err := command.Convert[client.ExtendRequest](mission.Request); err == nil && len(shape.Waypoints)+len(shape.Volumes) > 0 {
		command.Pin(cmd, "depart", departureOf(shape.Waypoints, shape.Volumes).Format(time.RFC3339Nano))
	}
}

// pinVehicle fixes the vehicle's id, if --vehicle has not.
func (f missionFile) pinVehicle(mission client.FileReply) error {
	id := vehicleID(mission)
	if f.cmd.Flags().Changed("vehicle") || id == "" {
		return nil
	}
	// Whoever gives a key may repeat their own command, so an id that was made up must follow from that key.
	if key := command.String(f.cmd, connect.IdempotencyKeyFlag); key != "" {
		again, err := f.read()
		if err != nil {
			return err
		}
		if madeUp := vehicleID(again) != id; madeUp {
			id = "drone-" + signing.SHA256([]byte(key))[:8]
		}
	}
	command.Pin(f.cmd, "vehicle", id)
	return nil
}

func vehicleID(mission client.FileReply) string {
	vehicle, _ := mission.Request["vehicle"].(map[string]any)
	id, _ := vehicle["id"].(string)
	return id
}
