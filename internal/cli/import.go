package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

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
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	api, err := connect(cmd)
	if err != nil {
		return err
	}
	counts, err := projectfile.Import(cmd.Context(), api, input)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return showValue(cmd, counts, func(out io.Writer, counts projectfile.Counts) {
		fmt.Fprintf(out, "Imported. Chunks: %d, claims: %d, conflicts: %d.\n", counts.Chunks, counts.Claims, counts.Conflicts)
		if counts.Present > 0 {
			fmt.Fprintf(out, "Claims and conflicts that were there already, and are unchanged: %d.\n", counts.Present)
		}
	})
}
