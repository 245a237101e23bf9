package trust

import (
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/trust"
)

func projectsCommand() *cobra.Command {
	return command.Parent("projects", "List projects, and choose which the public page may read", &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's projects",
		Example: "  fleetline projects list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/projects", nil, func(out io.Writer, list trust.ProjectList) {
				for _, project := range list.Projects {
					describeProject(out, project)
				}
			})
		},
	}, &cobra.Command{
		Use:     "publish PROJECT",
		Short:   "Let the public page read a project",
		Example: "  fleetline projects publish ops",
		Args:    cobra.ExactArgs(1),
		RunE:    changePublication(http.MethodPut),
	}, &cobra.Command{
		Use:     "unpublish PROJECT",
		Short:   "Withdraw a project from the public page",
		Example: "  fleetline projects unpublish ops",
		Args:    cobra.ExactArgs(1),
		RunE:    changePublication(http.MethodDelete),
	})
}

func changePublication(method string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return command.Call(cmd, method, "/v1/projects/"+url.PathEscape(args[0])+"/publication", nil, describeProject)
	}
}

func describeProject(out io.Writer, project trust.Project) {
	visibility := "private"
	if project.Published {
		visibility = "published"
	}
	fmt.Fprintf(out, "%-9s  %s\n", visibility, project.Name)
}
