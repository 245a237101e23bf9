package airspace

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func zonesCommand() *cobra.Command {
	return command.Parent("zones", "Import geozones, and authorise projects to fly in them",
		zonesImportCommand(), zonesListCommand(), zonesAuthoriseCommand(), removeStructureCommand("zones", "zone"))
}

func zonesListCommand() *cobra.Command {
	return command.Paged(&cobra.Command{
		Use:     "list",
		Short:   "List the tenant's geozones",
		Example: "  fleetline zones list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/zones"+command.QueryOf(cmd, "limit", "cursor"), nil, func(w io.Writer, list airspace.ZoneList) {
				describeZones(w, list.Zones)
				output.NextPage(w, list.Cursor)
			})
		},
	})
}

func zonesAuthoriseCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:     "authorise ZONE_ID PROJECT",
		Aliases: []string{"authorize"},
		Short:   "Let a project fly in a zone, or take that back",
		Example: "  fleetline zones authorise ZONE_ID air-ambulance\n  fleetline zones authorise ZONE_ID air-ambulance --revoke",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := airspace.Authorisation{Project: args[1], Revoke: revoke}
			return command.Call(cmd, http.MethodPost, command.PathTo("zones", args[0])+"/authorise", request, func(w io.Writer, reply airspace.Authorised) {
				describeZones(w, []airspace.Zone{reply.Zone})
				describeAffected(w, reply.Affected)
			})
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "shut the project out again")
	return cmd
}

func removeStructureCommand(collection, noun string) *cobra.Command {
	placeholder := strings.ToUpper(noun) + "_ID"
	return &cobra.Command{
		Use:     "remove " + placeholder,
		Short:   "Take a " + noun + " out of the sky; its history stays",
		Example: "  fleetline " + collection + " remove " + placeholder,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, http.MethodPost, command.PathTo(collection, args[0])+"/remove", nil, func(w io.Writer, removed airspace.Removed) {
				fmt.Fprintf(w, "Removed %s.\n", removed.ID)
			})
		},
	}
}

func describeZones(w io.Writer, zones []airspace.Zone) {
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
func limitsOf(layers []zone.Layer) string {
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

func describeAffected(w io.Writer, affected []airspace.AffectedRoute) {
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
