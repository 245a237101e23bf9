package memory

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/search/ingest"
)

var ndjsonExtensions = []string{".ndjson", ".jsonl"}

type ingestFlags struct {
	ingest.Options
	inputs              []string
	name                string
	dryRun, watch, wait bool
}

func ingestCommand() *cobra.Command {
	var flags ingestFlags
	cmd := &cobra.Command{
		Use:   "ingest [PATH...]",
		Short: "Make files, folders or NDJSON records searchable",
		Long: `Make files, folders or NDJSON records searchable.

Markdown is cut by heading, and code and text by line range. What .gitignore
lists is left out, and so, with a notice, are binary files, lock files, generated
files and secrets.

Ingesting a path again updates it, and removes the files that have gone. Where
what is stored may be newer, as it is for an older checkout or an empty mount
point, the change is held back with a notice. --force makes it all the same.

A PATH that ends in .ndjson or .jsonl holds records, and "-" reads them from
standard input. Everything is checked before anything is written.`,
		Example: `  fleetline ingest README.md docs/
  fleetline ingest . --exclude testdata/ --watch
  fleetline ingest --input records.ndjson
  echo '{"source":"note","source_id":"n1","text":"Deploys freeze on Fridays."}' | fleetline ingest --input -`,
		RunE: flags.run,
	}
	cmd.Flags().StringArrayVar(&flags.inputs, "input", nil, "read NDJSON records from `PATH`, whatever its extension, or from - for standard input")
	cmd.Flags().StringVar(&flags.name, "name", "", "a `NAME` for the one folder or repository given, so that it syncs from any place or machine")
	cmd.Flags().BoolVar(&flags.AllowSecrets, "allow-secrets", false, "also store what looks like a credential")
	cmd.Flags().StringArrayVar(&flags.Exclude, "exclude", nil, "pass over files that match this .gitignore `PATTERN`; what is stored for them stays")
	cmd.Flags().BoolVar(&flags.Force, "force", false, "also make the changes that would be held back")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "list what would change, and change nothing")
	cmd.Flags().BoolVar(&flags.watch, "watch", false, "keep running, and sync whenever the files change")
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "wait until the text can be searched by meaning too (the default on a terminal)")
	return cmd
}

func (f *ingestFlags) run(cmd *cobra.Command, paths []string) error {
	paths, f.name = slices.Concat(paths, f.inputs), strings.TrimSpace(f.name)
	if err := f.check(paths); err != nil {
		return err
	}
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	if f.watch {
		watch := ingest.Watch{API: api, Paths: paths, Name: f.name, Options: f.Options, Report: watchReporter(cmd)}
		return watch.Run(cmd.Context())
	}
	pending, err := ingest.New(api, f.Options)
	if err != nil {
		return err
	}
	defer pending.Close()
	for _, path := range paths {
		if err := f.add(cmd, pending, path); err != nil {
			return output.Failure(cmd, fmt.Errorf("nothing was written: %w", err))
		}
	}
	if f.dryRun {
		summary := pending.Preview()
		printNotices(cmd, importNotices(summary, math.MaxInt))
		return output.Value(cmd, summary, describePreview)
	}
	return f.send(cmd, api, pending)
}

func (f *ingestFlags) check(paths []string) error {
	switch {
	case len(paths) == 0:
		return errors.New("name a file or folder, or give NDJSON with --input; see `fleetline ingest --help`")
	case len(paths) > 1 && f.name != "":
		return errors.New("--name stands for one path; ingest each path under its own name")
	case f.watch && (f.dryRun || f.Force):
		return errors.New("--dry-run and --force are for one sync; run that first, and then --watch")
	case f.watch && (slices.Contains(paths, "-") || slices.ContainsFunc(paths, f.holdsRecords)):
		return errors.New("--watch takes files and folders, not NDJSON records")
	default:
		return nil
	}
}

func (f *ingestFlags) send(cmd *cobra.Command, api client.Client, pending *ingest.Import) error {
	bar := newProgressBar(cmd, "Ingesting", pending.Len())
	summary, err := pending.Send(cmd.Context(), func(records int) { _ = bar.Add(records) })
	_ = bar.Finish() // a second plan may have had fewer records
	printNotices(cmd, importNotices(summary, maxAlikeNotices))
	if err != nil {
		return output.Failure(cmd, err)
	}
	if summary.PendingVectors > 0 && (f.wait || showsProgress() && !cmd.Flags().Changed("wait")) {
		summary.PendingVectors = followEmbedding(cmd, api, summary.PendingVectors)
	}
	hasText := func(held ingest.Change) bool { return held.Action != ingest.Remove }
	if summary.Upserted+summary.Removed+summary.Unreadable == 0 && !slices.ContainsFunc(summary.HeldBack, hasText) {
		return errors.New("there was no text to ingest, so nothing was changed: every file is missing, empty, ignored or skipped")
	}
	if err := output.Value(cmd, summary, describeImport); err != nil || summary.Unreadable == 0 {
		return err
	}
	return fmt.Errorf("cannot read %s, for which what was stored stays; fix that, or pass --exclude", output.Counted(summary.Unreadable, "path"))
}

func (f *ingestFlags) add(cmd *cobra.Command, pending *ingest.Import, path string) error {
	if path == "-" {
		return addRecords(pending, "standard input", cmd.InOrStdin())
	}
	if !f.holdsRecords(path) {
		tree, err := ingest.Locate(cmd.Context(), path, f.name)
		if err != nil {
			return err
		}
		return pending.AddTree(cmd.Context(), tree)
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
