package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/fleetline/fleetline/client"
)

// hostedName is a collection's name as an origin gives it, unlike one that a user chooses.
var hostedName = regexp.MustCompile(`^files:[a-z0-9.-]+\.[a-z]{2,}/`)

// wasNamed reports whether a collection is this repository's from before its origin changed or its folder moved.
// Forks share commits too, so it must also have been synced from this very folder, or be named after one that is gone.
func (t Tree) wasNamed(ctx context.Context, api client.Client, collection string) (bool, error) {
	home, isLocal := strings.CutPrefix(collection, collectionPrefix+t.host+":")
	if t.named || t.checkout == nil || t.checkout.revision == "" || !isLocal && !hostedName.MatchString(collection) {
		return false, nil
	}
	hasMoved := false
	if isLocal {
		_, err := os.Stat(home)
		hasMoved = errors.Is(err, fs.ErrNotExist)
	}
	firstPage, err := api.ListChunks(ctx, client.ListChunksOptions{SourceConfigID: collection})
	asked := map[string]bool{}
	for _, listed := range firstPage.Chunks {
		revision := listed.Origin.SourceRevision
		if asked[revision] || !commitID.MatchString(revision) || !hasMoved && listed.Origin.SourceFolder != t.folder() {
			continue
		}
		asked[revision] = true
		if _, sharesHistory := t.checkout.git(ctx, "merge-base", t.checkout.revision, revision); sharesHistory {
			return true, nil
		}
	}
	return false, err
}
