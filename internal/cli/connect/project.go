package connect

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/repository"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/trust"
)

// ProjectFlag names the flag with which an admin chooses a project.
const ProjectFlag = "project"

// Project returns the project that the command should work in: that of --project, else, if no key
// was given, the repository's. It is empty for the key's own.
func Project(cmd *cobra.Command) (string, error) {
	if cmd.Flags().Changed(ProjectFlag) {
		name, _ := cmd.Flags().GetString(ProjectFlag)
		return trust.CheckProjectName(name)
	}
	if HasKey(cmd) {
		return "", nil
	}
	if name, _ := cmd.Flags().GetString(repository.ProjectFlag); name != "" {
		return name, repository.CheckProject(name)
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	found, err := repository.Find(cmd.Context(), here)
	return found.Project, err
}

// ProjectOrDefault is Project for a command that needs a name.
func ProjectOrDefault(cmd *cobra.Command) (string, error) {
	project, err := Project(cmd)
	return cmp.Or(project, scope.DefaultProject), err
}

// HasKey reports whether the command was told whom to act as, rather than left to use this machine's own key.
func HasKey(cmd *cobra.Command) bool {
	demo, _ := cmd.Flags().GetBool(DemoFlag)
	return demo || strings.TrimSpace(os.Getenv("FLEETLINE_KEY")) != ""
}
