package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func sitesCommand() *cobra.Command {
	return command.Parent("sites", "Manage sites, in which one operator's vehicles may fly closer to each other",
		sitesAddCommand(), sitesListCommand(), removeCommand("sites", "site", client.Client.RemoveSite))
}

func sitesAddCommand() *cobra.Command {
	var request client.SiteRequest
	cmd := &cobra.Command{
		Use:   "add NAME FILE",
		Short: "Make a site of the shapes in a file",
		Long: `Make one site of all the polygons and circles in a file, which is written as for
"zones import". It belongs to the project that you work in, which --project chooses.
Its minima hold between two of that project's vehicles while both are inside.`,
		Example: "  fleetline sites add north-hub examples/flights/hub.geojson --horizontal 8 --vertical 8 --project deliveries",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request.Name = args[0]
			if request.Layers, err = readLayers(cmd, args[1], "site"); err != nil {
				return err
			}
			return command.Call(cmd, func(api client.Client) (client.SiteAdded, error) {
				return api.AddSite(cmd.Context(), request)
			}, func(w io.Writer, added client.SiteAdded) {
				describeSites(w, []client.Site{added.Site})
			})
		},
	}
	cmd.Flags().Float64Var(&request.HorizontalSeparationM, "horizontal", 0, "the minimum across, in `METRES`")
	cmd.Flags().Float64Var(&request.VerticalSeparationM, "vertical", 0, "the minimum in height, in `METRES`")
	cmd.MarkFlagsOneRequired("horizontal", "vertical")
	cmd.MarkFlagsRequiredTogether("horizontal", "vertical")
	return command.Writes(cmd)
}

func sitesListCommand() *cobra.Command {
	var options client.ListSitesOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's sites or, for an admin, the tenant's",
		Example: "  fleetline sites list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.SiteList, error) {
				return api.ListSites(cmd.Context(), options)
			}, func(w io.Writer, list client.SiteList) {
				describeSites(w, list.Sites)
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}

func describeSites(w io.Writer, sites []client.Site) {
	var rows output.Table
	for _, site := range sites {
		minima := fmt.Sprintf("%g m across or %g m in height", site.HorizontalSeparationM, site.VerticalSeparationM)
		rows.Add(site.ID, site.Name, site.Project, minima, limitsOf(site.Layers))
	}
	rows.PrintUnder(w, "No sites.", "SITE", "NAME", "PROJECT", "MINIMA", "HEIGHTS (W84)")
}
