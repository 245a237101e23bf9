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
	var options projectfile.ImportOptions
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add an export, or another memory's file, to the project",
		Long: `Add an export, or another memory's file, to the project. It needs the admin role.

An export's claims and conflicts keep their ids, authors, times and histories.
Claims and files that the project already has stay as they are.
The MCP memory server's memory.jsonl and mem0's memories, as JSON, become claims.
What mem0 kept for a user is private to the agent of that name. The whole file is
checked before anything is written, and importing it again changes nothing.`,
		Example: "  fleetline import project.ndjson\n  fleetline import memory.jsonl\n  gunzip -c project.ndjson.gz | fleetline import -",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return importProject(cmd, args[0], options) },
	}
	cmd.Flags().BoolVar(&options.Share, "share", false, "let the whole project read what mem0 kept for each user")
	cmd.Flags().BoolVar(&options.ReplaceChunks, "replace-chunks", false, "take the export's version of files that the project has")
	return cmd
}

func importProject(cmd *cobra.Command, path string, options projectfile.ImportOptions) error {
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
	counts, err := projectfile.Import(cmd.Context(), api, reader, options)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return output.Value(cmd, counts, func(out io.Writer, counts projectfile.Counts) {
		fmt.Fprintf(out, "Imported. Chunks: %d, claims: %d, conflicts: %d.\n", counts.Chunks, counts.Claims, counts.Conflicts)
		if counts.Present > 0 {
			fmt.Fprintf(out, "Claims and conflicts that were there already, and are unchanged: %d.\n", counts.Present)
		}
		if counts.ChunksKept > 0 {
			fmt.Fprintf(out, "Chunks left out, since the project has another version of their file: %d. To take the export's, import with --replace-chunks.\n", counts.ChunksKept)
		}
		if counts.Secrets > 0 {
			fmt.Fprintf(out, "Claims and conflicts from which something like a secret was left out: %d.\n", counts.Secrets)
		}
		if counts.Personal > 0 {
			fmt.Fprintf(out, "Memories that only the agent named after their user can read: %d. To give them to the whole project, import with --share.\n", counts.Personal)
		}
		if counts.Deleted > 0 {
			fmt.Fprintf(out, "Memories that are marked as deleted, and were left out: %d.\n", counts.Deleted)
		}
		if counts.MorePages {
			fmt.Fprintln(out, "The file says that mem0 has a next page. Save and import that too.")
		}
	})
}
