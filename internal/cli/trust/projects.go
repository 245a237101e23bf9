package trust

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func projectsCommand() *cobra.Command {
	return command.Parent("projects", "List, create and delete projects, and choose which the public page may read", &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's projects",
		Example: "  fleetline projects list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return callTenant(cmd, func(api client.Client) (client.ProjectList, error) {
				return api.ListProjects(cmd.Context())
			}, func(out io.Writer, list client.ProjectList) {
				for _, project := range list.Projects {
					describeProject(out, project)
				}
			})
		},
	}, &cobra.Command{
		Use:     "create PROJECT",
		Short:   "Create an empty project",
		Example: "  fleetline projects create ops",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return callTenant(cmd, func(api client.Client) (client.ProjectName, error) {
				return api.CreateProject(cmd.Context(), client.ProjectName{Name: args[0]})
			}, func(out io.Writer, project client.ProjectName) {
				fmt.Fprintf(out, "Project %s is ready. An admin works in it with --project.\n", project.Name)
			})
		},
	}, projectsDeleteCommand(), &cobra.Command{
		Use:     "publish PROJECT",
		Short:   "Let the public page read a project",
		Example: "  fleetline projects publish ops",
		Args:    cobra.ExactArgs(1),
		RunE:    changePublication(client.Client.PublishProject),
	}, &cobra.Command{
		Use:     "unpublish PROJECT",
		Short:   "Withdraw a project from the public page",
		Example: "  fleetline projects unpublish ops",
		Args:    cobra.ExactArgs(1),
		RunE:    changePublication(client.Client.UnpublishProject),
	})
}

func changePublication(change func(client.Client, context.Context, string) (client.Project, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return callTenant(cmd, func(api client.Client) (client.Project, error) { return change(api, cmd.Context(), args[0]) }, describeProject)
	}
}

func describeProject(out io.Writer, project client.Project) {
	visibility := "private"
	if project.Published {
		visibility = "published"
	} else if !project.DeletedAt.IsZero() {
		visibility = "deleted"
	}
	fmt.Fprintf(out, "%-9s  %s\n", visibility, project.Name)
}
