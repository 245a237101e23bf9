package memory

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/search/ingest"
)

var ndjsonExtensions = []string{".ndjson", ".jsonl"}

type ingestFlags struct {
	inputs       []string
	name         string
	allowSecrets bool
	wait         bool
}

func ingestCommand() *cobra.Command {
	var flags ingestFlags
	cmd := &cobra.Command{
		Use:   "ingest [PATH...]",
		Short: "Make files, folders or NDJSON records searchable",
		Long: `Make files, folders or NDJSON records searchable.

Markdown is cut by heading, and code and text by line range. What .gitignore
lists is left out, and so, with a notice, are binary files and likely secrets.
Ingesting a path again updates it, and removes the chunks that it no longer has.

A PATH that ends in .ndjson or .jsonl holds records, and "-" reads them from
standard input. Everything is checked before anything is written.`,
		Example: `  fleetline ingest README.md docs/
  fleetline ingest --input records.ndjson
  echo '{"source":"note","source_id":"n1","text":"Deploys freeze on Fridays."}' | fleetline ingest --input -`,
		RunE: flags.run,
	}
	cmd.Flags().StringArrayVar(&flags.inputs, "input", nil, "read NDJSON records from `PATH`, whatever its extension, or from - for standard input")
	cmd.Flags().StringVar(&flags.name, "name", "", "a `NAME` for the one folder or repository given, so that it syncs from any place or machine")
	cmd.Flags().BoolVar(&flags.allowSecrets, "allow-secrets", false, "also ingest files that seem to hold credentials")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "wait until the text can be searched by meaning too (the default on a terminal)")
	return cmd
}

func (f *ingestFlags) run(cmd *cobra.Command, paths []string) error {
	switch count := len(paths) + len(f.inputs); {
	case count == 0:
		return errors.New("name a file or folder, or give NDJSON with --input; see `fleetline ingest --help`")
	case count > 1 && f.name != "":
		return errors.New("--name stands for one path; ingest each path under its own name")
	}
	pending, err := ingest.New()
	if err != nil {
		return err
	}
	defer pending.Close()
	for _, path := range slices.Concat(paths, f.inputs) {
		if err := f.add(cmd, pending, path); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	for _, skip := range pending.Skipped() {
		fmt.Fprintln(cmd.ErrOrStderr(), output.Printable("Skipped "+skip.Path+": "+skip.Reason))
	}

	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	bar := newProgressBar(cmd, "Ingesting", pending.Len())
	summary, err := pending.Send(cmd.Context(), api, func(records int) { _ = bar.Add(records) })
	if err != nil {
		_ = bar.Clear()
		return output.Failure(cmd, err)
	}
	if summary.Upserted+summary.Removed == 0 {
		return errors.New("there was no text to ingest: every file is empty, ignored or skipped")
	}
	if summary.PendingVectors > 0 && (f.wait || showsProgress() && !cmd.Flags().Changed("wait")) {
		summary.PendingVectors = followEmbedding(cmd, api, summary.PendingVectors)
	}
	return output.Value(cmd, summary, describeImport)
}

func (f *ingestFlags) add(cmd *cobra.Command, pending *ingest.Import, path string) error {
	if path == "-" {
		return addRecords(pending, "standard input", cmd.InOrStdin())
	}
	if !f.holdsRecords(path) {
		tree, err := ingest.Locate(cmd.Context(), path, strings.TrimSpace(f.name))
		if err != nil {
			return err
		}
		tree.AllowSecrets = f.allowSecrets
		return pending.AddTree(tree)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return addRecords(pending, path, file)
}

// holdsRecords tells NDJSON from documents. Even --input takes a folder or a Markdown file for what it is.
func (f *ingestFlags) holdsRecords(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err == nil && info.IsDir() || extension == ".md" {
		return false
	}
	return slices.Contains(f.inputs, path) || slices.Contains(ndjsonExtensions, extension)
}

func addRecords(pending *ingest.Import, name string, reader io.Reader) error {
	if err := pending.AddNDJSON(reader); err != nil {
		return fmt.Errorf("%s, read as NDJSON: %w", name, err)
	}
	return nil
}

func describeImport(w io.Writer, summary ingest.Summary) {
	if summary.Upserted > 0 {
		fmt.Fprintf(w, "Chunks stored in %s/%s: %d\n", summary.TenantID, summary.Project, summary.Upserted)
		fmt.Fprintf(w, "Embedding model: %s\n", summary.EmbeddingModel)
	}
	if summary.PendingVectors > 0 {
		fmt.Fprintf(w, "Still being embedded, and until then found only by their words: %d\n", summary.PendingVectors)
	}
	if summary.Files+len(summary.Skipped) > 0 {
		fmt.Fprintf(w, "Files read: %d, skipped: %d\n", summary.Files, len(summary.Skipped))
	}
	if summary.Removed > 0 {
		fmt.Fprintf(w, "Stale chunks removed: %d\n", summary.Removed)
	}
}
