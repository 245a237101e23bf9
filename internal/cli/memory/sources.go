package memory

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/search/ingest"
)

// A source is one file, or the records that share a source_id.
type source struct {
	SourceID string             `json:"source_id"`
	ChunkIDs []string           `json:"chunk_ids"`
	Origin   client.ChunkOrigin `json:"origin,omitzero"`
}

type sourceList struct {
	Sources []source `json:"sources"`
}

type sourcesRemoved struct {
	Sources []source `json:"sources"`
	Removed int      `json:"removed"`
}

func sourcesCommand() *cobra.Command {
	return command.Parent("sources", "List or remove what has been ingested", listSourcesCommand(), removeSourcesCommand())
}

func listSourcesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [COLLECTION [PATH...]]",
		Short: "List the project's collections, or the files in one",
		Example: `  fleetline sources list
  fleetline sources list files:github.com/acme/shop docs`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			if len(arguments) == 0 {
				list := func(api client.Client) (client.CollectionList, error) { return api.ListCollections(cmd.Context()) }
				return command.CallOn(cmd, api, list, describeCollections)
			}
			sources, err := findSources(cmd.Context(), api, arguments[0], arguments[1:])
			if err != nil {
				return output.Failure(cmd, err)
			}
			return output.Value(cmd, sourceList{sources}, describeSources)
		},
	}
}

func removeSourcesCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "remove COLLECTION [PATH...]",
		Short: "Remove a collection, or some of its files and folders",
		Long: `Remove a collection, or some of its files and folders.

A PATH is a source_id as "sources list" shows it, or a folder of them. Claims
stay, and their citations of removed text read as stale. A file that still
exists comes back with the next ingest, unless it is ignored or excluded.`,
		Example: `  fleetline sources remove files:github.com/acme/shop docs/drafts`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			sources, err := findSources(cmd.Context(), api, arguments[0], arguments[1:])
			if err != nil {
				return output.Failure(cmd, err)
			}
			var ids []string
			for _, found := range sources {
				ids = append(ids, found.ChunkIDs...)
			}
			done, outcome := sourcesRemoved{sources, len(ids)}, "Dry run, so nothing was changed. Would remove"
			if !dryRun {
				outcome = "Removed"
				if done.Removed, err = ingest.RemoveChunks(cmd.Context(), api, ids, ""); err != nil {
					return output.Failure(cmd, err)
				}
			}
			return output.Value(cmd, done, func(w io.Writer, done sourcesRemoved) {
				if dryRun {
					describeSources(w, sourceList{done.Sources})
				}
				fmt.Fprintf(w, "%s %s of %s.\n", outcome, output.Counted(done.Removed, "chunk"), output.Counted(len(done.Sources), "source"))
			})
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would be removed, and change nothing")
	return cmd
}

// findSources returns a collection's sources under the given paths, or all of them. It fails on a name that matches nothing.
func findSources(ctx context.Context, api client.Client, collection string, paths []string) ([]source, error) {
	list, err := api.ListCollections(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(list.Collections, func(c client.Collection) bool { return c.SourceConfigID == collection }) {
		return nil, fmt.Errorf("there is no collection %q; `fleetline sources list` shows their names", collection)
	}
	byID, matched := map[string]source{}, map[string]bool{}
	for listed, err := range api.AllChunks(ctx, client.ListChunksOptions{SourceConfigID: collection}) {
		if err != nil {
			return nil, err
		}
		wanted := len(paths) == 0
		for _, given := range paths {
			if given != "" && (listed.SourceID == given || ingest.IsUnder(listed.SourceID, path.Clean(given))) {
				wanted, matched[given] = true, true
			}
		}
		if wanted {
			byID[listed.SourceID] = source{listed.SourceID, append(byID[listed.SourceID].ChunkIDs, listed.ChunkID), listed.Origin}
		}
	}
	for _, given := range paths {
		if !matched[given] {
			return nil, fmt.Errorf("%s has nothing at %q; `fleetline sources list %[1]s` shows its paths", collection, given)
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b source) int { return cmp.Compare(a.SourceID, b.SourceID) }), nil
}

func describeCollections(w io.Writer, list client.CollectionList) {
	var table output.Table
	for _, c := range list.Collections {
		table.Add(c.SourceConfigID, strconv.Itoa(c.Sources), strconv.Itoa(c.Chunks), c.ChangedAt.UTC().Format(time.RFC3339))
	}
	table.PrintUnder(w, "Nothing has been ingested.", "COLLECTION", "SOURCES", "CHUNKS", "CHANGED")
}

func describeSources(w io.Writer, list sourceList) {
	var table output.Table
	for _, found := range list.Sources {
		commit := fmt.Sprintf("%.10s", found.Origin.SourceRevision)
		if found.Origin.SourceModified {
			commit += " (modified)"
		}
		table.Add(found.SourceID, strconv.Itoa(len(found.ChunkIDs)), found.Origin.SourceBranch, commit)
	}
	table.PrintUnder(w, "There are none.", "SOURCE", "CHUNKS", "BRANCH", "COMMIT")
}
