package airspace

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func zonesCommand() *cobra.Command {
	return command.Parent("zones", "Import geozones, and authorise projects to fly in them",
		zonesImportCommand(), zonesListCommand(), zonesAuthoriseCommand(), removeCommand("zones", "zone", client.Client.RemoveZone))
}

func describeZones(w io.Writer, zones []client.Zone) {
	var rows output.Table
	for _, zone := range zones {
		applies := "always"
		if len(zone.Periods) > 0 {
			applies = "at times"
		}
		rows.Add(zone.ID, cmp.Or(zone.Name, zone.Identifier), string(zone.Restriction), limitsOf(zone.Layers), applies, strings.Join(zone.AuthorisedProjects, ", "))
	}
	rows.PrintUnder(w, "No zones.", "ZONE", "NAME", "RESTRICTION", "HEIGHTS (W84)", "APPLIES", "AUTHORISED")
}

// limitsOf gives the lowest floor and the highest ceiling of some layers.
func limitsOf(layers []client.Layer) string {
	lowM, highM := math.Inf(1), math.Inf(-1)
	for _, layer := range layers {
		lowM, highM = min(lowM, *cmp.Or(layer.LowerM, new(math.Inf(-1)))), max(highM, *cmp.Or(layer.UpperM, new(math.Inf(1))))
	}
	switch hasFloor, hasCeiling := !math.IsInf(lowM, 0), !math.IsInf(highM, 0); {
	case hasFloor && hasCeiling:
		return fmt.Sprintf("%.0f to %.0f m", lowM, highM)
	case hasFloor:
		return fmt.Sprintf("from %.0f m up", lowM)
	case hasCeiling:
		return fmt.Sprintf("up to %.0f m", highM)
	default:
		return "all"
	}
}

func describeAffected(w io.Writer, affected []client.AffectedRoute) {
	if len(affected) == 0 {
		return
	}
	fmt.Fprintln(w, "\nThese bookings are affected. They stand until their operators, who have been told, cancel them:")
	var rows output.Table
	for _, route := range affected {
		rows.Add(route.RouteID, route.Project, fmt.Sprintf("enters %q at %s", route.Name, route.Time.Format(dateLayout)))
	}
	rows.Print(w, "  ")
}
