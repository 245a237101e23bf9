package memory

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/search/ingest"
)

// maxAlikeNotices is how many files are named for one reason, outside a dry run.
const maxAlikeNotices = 5

var heldBackWords = map[ingest.Action]string{ingest.Add: "Not added", ingest.Update: "Not updated", ingest.Remove: "Not removed"}

// importNotices returns the lines that say what an import left out or held back, and why.
func importNotices(summary ingest.Summary, maxAlike int) (lines []string) {
	type cause struct{ what, why string }
	var causes []cause
	paths := map[cause][]string{}
	add := func(what, path, why string) {
		key := cause{what, why}
		if paths[key] = append(paths[key], path); len(paths[key]) == 1 {
			causes = append(causes, key)
		}
	}
	for _, skip := range summary.Skipped {
		add("Skipped", skip.Path, skip.Reason)
	}
	for _, secret := range summary.SecretsRemoved {
		place := secret.SourceID
		if secret.Line > 0 {
			place += fmt.Sprintf(", line %d", secret.Line)
		}
		add("Left a secret out of", place, "it looks like "+secret.Kind)
	}
	for _, held := range summary.HeldBack {
		add(heldBackWords[held.Action], held.Path, held.Reason)
	}
	for _, key := range causes {
		named := paths[key][:min(len(paths[key]), maxAlike)]
		for _, path := range named {
			lines = append(lines, fmt.Sprintf("%s %s: %s", key.what, path, key.why))
		}
		if more := len(paths[key]) - len(named); more > 0 {
			lines = append(lines, fmt.Sprintf("%s %d more: %s", key.what, more, key.why))
		}
	}
	if len(summary.HeldBack) > 0 {
		lines = append(lines, "What is stored for those files may be newer, so it stays. If this copy is the right one, run `fleetline ingest` on it with --force; --dry-run lists every change.")
	}
	return lines
}

func printNotices(cmd *cobra.Command, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(cmd.ErrOrStderr(), output.Printable(line))
	}
}

func describeImport(w io.Writer, summary ingest.Summary) {
	if summary.Project != "" {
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
	if len(summary.HeldBack) > 0 {
		fmt.Fprintf(w, "Changes held back: %d\n", len(summary.HeldBack))
	}
}

func describeChanges(w io.Writer, summary ingest.Summary) {
	for _, change := range summary.Changes {
		fmt.Fprintf(w, "%-6s  %s\n", change.Action, change.Path)
	}
}

func describePreview(w io.Writer, summary ingest.Summary) {
	describeChanges(w, summary)
	fmt.Fprintf(w, "Dry run, so nothing was changed. Chunks to store or keep: %d, to remove: %d\n", summary.Upserted, summary.Removed)
}

// watchReporter prints the first sync in full, and after it only changes, and notices that are new.
func watchReporter(cmd *cobra.Command) func(ingest.Summary, error) {
	var shown []string
	first := true
	return func(summary ingest.Summary, err error) {
		notices := importNotices(summary, maxAlikeNotices)
		if err != nil {
			notices = append(slices.Clone(shown), fmt.Sprintf("The sync failed, and will be tried again: %v", err))
		}
		printNotices(cmd, slices.DeleteFunc(slices.Clone(notices), func(line string) bool { return slices.Contains(shown, line) }))
		shown = notices
		// A closed output is no reason to stop syncing.
		if first {
			_ = output.Value(cmd, summary, describeImport)
			printNotices(cmd, []string{"Watching for changes. Ctrl-C stops."})
		} else if err == nil && len(summary.Changes) > 0 {
			_ = output.Value(cmd, summary, describeChanges)
		}
		first = false
	}
}
