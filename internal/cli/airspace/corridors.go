package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func corridorsCommand() *cobra.Command {
	return command.Parent("corridors", "Manage corridors, which admit only so many routes a minute",
		corridorsAddCommand(), corridorsListCommand(), removeCommand("corridors", "corridor", client.Client.RemoveCorridor))
}

func describeCorridors(w io.Writer, corridors []client.Corridor) {
	var rows output.Table
	for _, corridor := range corridors {
		rows.Add(corridor.ID, corridor.Name, fmt.Sprintf("%d a minute", corridor.Capacity), limitsOf(corridor.Layers))
	}
	rows.PrintUnder(w, "No corridors.", "CORRIDOR", "NAME", "CAPACITY", "HEIGHTS (W84)")
}
