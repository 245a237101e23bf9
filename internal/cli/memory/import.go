package memory

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/memory/projectfile"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add an exported project to this key's project",
		Long: `Add an exported project to this key's project. It needs the admin role.

Claims and conflicts keep their ids, authors, times and histories. The whole file
is checked before anything is written, and importing it again changes nothing.`,
		Example: "  fleetline import project.ndjson\n  gunzip -c project.ndjson.gz | fleetline import -",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return importProject(cmd, args[0]) },
	}
}

func importProject(cmd *cobra.Command, path string) error {
	reader := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		reader = file
	}
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	counts, err := projectfile.Import(cmd.Context(), api, reader)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return output.Value(cmd, counts, func(out io.Writer, counts projectfile.Counts) {
		fmt.Fprintf(out, "Imported. Chunks: %d, claims: %d, conflicts: %d.\n", counts.Chunks, counts.Claims, counts.Conflicts)
		if counts.Present > 0 {
			fmt.Fprintf(out, "Claims and conflicts that were there already, and are unchanged: %d.\n", counts.Present)
		}
	})
}
