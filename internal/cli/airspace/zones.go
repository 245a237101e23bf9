package airspace

import (
	"cmp"
	"fmt"
	"io"
	"slices"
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
		rows.Add(zone.ID, cmp.Or(zone.Name, zone.Identifier), string(zone.Restriction), limitsOf(zone.Layers), applies, zone.Source, strings.Join(zone.AuthorisedProjects, ", "))
	}
	rows.PrintUnder(w, "No zones.", "ZONE", "NAME", "RESTRICTION", "HEIGHTS (W84)", "APPLIES", "SOURCE", "AUTHORISED")
}

// limitsOf describes the heights of some layers, each different pair once.
func limitsOf(layers []client.Layer) string {
	const maxListed = 3
	var all []string
	for _, layer := range layers {
		var words []string
		add := func(format string, heightM *float64) {
			if heightM != nil {
				words = append(words, fmt.Sprintf(format, *heightM))
			}
		}
		add("from %.0f m", layer.LowerM)
		add("from %.0f m AGL", layer.LowerAGLM)
		add("up to %.0f m", layer.UpperM)
		add("up to %.0f m AGL", layer.UpperAGLM)
		if len(words) == 0 {
			words = []string{"all"}
		}
		add("(if authorised, above %.0f m AGL)", layer.CeilingAGLM)
		if limits := strings.Join(words, " "); !slices.Contains(all, limits) {
			if len(all) == maxListed {
				return strings.Join(all, "; ") + "; and more"
			}
			all = append(all, limits)
		}
	}
	return strings.Join(all, "; ")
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
