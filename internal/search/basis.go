package search

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// A Basis is the state that a sync was planned against: the number of the project's last edit, and
// a random name that tells the sync's own changes from those of others. An empty one sets no condition.
type Basis = string

var basisForm = regexp.MustCompile(`^(\d{1,18})-[A-Z2-7]{26}$`)

func newBasis(lastEdit int64) Basis { return fmt.Sprintf("%d-%s", lastEdit, rand.Text()) }

// checkBasis refuses to go on if anyone else has changed one of the collections since the basis was given.
// If the last change was made on this basis, so were all since then, for each was checked.
func (e *edit) checkBasis(ctx context.Context, basis Basis, collections []string) error {
	if basis == "" {
		return nil
	}
	parts := basisForm.FindStringSubmatch(basis)
	if parts == nil {
		return fault.Field("basis", "is not one that the list of collections gave")
	}
	lastEdit, _ := strconv.ParseInt(parts[1], 10, 64) // its form makes it a number
	changed, err := e.ChangedCollections(ctx, collections, lastEdit, basis)
	if err != nil || len(changed) == 0 {
		return err
	}
	return fault.New(fault.Conflict, "collection_changed", "someone else has changed %q since it was listed; list it again", changed[0])
}

func collectionsOf(rows []Row) []string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.SourceConfigID
	}
	slices.Sort(names)
	return slices.Compact(names)
}
