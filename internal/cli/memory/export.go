package memory

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/memory/projectfile"
)

func exportCommand() *cobra.Command {
	var withPrivate bool
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the project's chunks, claims and conflicts to a file",
		Long: `Write the project's chunks, claims and conflicts, with their histories, to a file
or to standard output. Other agents' private claims are left out unless an admin
adds --include-private.`,
		Example: "  fleetline export project.ndjson\n  fleetline export --include-private | gzip > project.ndjson.gz",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			if len(args) == 0 || args[0] == "-" {
				_, err := projectfile.Export(cmd.Context(), api, cmd.OutOrStdout(), withPrivate)
				return err
			}
			return exportToFile(cmd, api, args[0], withPrivate)
		},
	}
	cmd.Flags().BoolVar(&withPrivate, "include-private", false, "also every agent's private claims (needs the admin role)")
	return cmd
}

// exportToFile replaces an earlier export only once the new one is whole.
func exportToFile(cmd *cobra.Command, api client.Client, path string, withPrivate bool) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a folder, link or device, which an export would replace; name a file, or redirect standard output", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".export-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	counts, err := projectfile.Export(cmd.Context(), api, file, withPrivate)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return output.Value(cmd, counts, func(out io.Writer, counts projectfile.Counts) {
		fmt.Fprintf(out, "Exported to %s. Chunks: %d, claims: %d, conflicts: %d.\n", path, counts.Chunks, counts.Claims, counts.Conflicts)
		if !withPrivate {
			fmt.Fprintln(out, "Other agents' private claims, if any, are left out; an admin can add --include-private.")
		}
	})
}
