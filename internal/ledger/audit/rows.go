package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"
)

// Row is a history row as it is now.
type Row struct{ Name, SHA256 string }

// Write is what one event says it wrote to one table, beside what the table holds for it.
type Write struct {
	EventID uuid.UUID
	// Position is 0 while the event is not sealed.
	Position int64
	// Recorded maps the name of each row that the event wrote to its hash.
	Recorded map[string]string
	Found    []Row
	// Erasable says that a later event, such as a forget, lets these rows be gone.
	Erasable bool
}

func (a Auditor) checkRows(ctx context.Context, report *Report) error {
	err := a.Store.EachWrite(ctx, report.Tenant, func(write Write) error {
		report.checkWrite(write)
		return nil
	})
	if err != nil {
		return err
	}
	return a.Store.EachDrift(ctx, report.Tenant, func(table, row string) error {
		report.add(Altered, row, 0, "its current state does not follow from the history in %s", table)
		return nil
	})
}

func (r *Report) checkWrite(write Write) {
	for _, row := range write.Found {
		r.Checked.Rows++
		switch hash, recorded := write.Recorded[row.Name]; {
		case !recorded:
			r.add(Inserted, "row "+row.Name, write.Position, "it cites event %s, which did not write it", write.EventID)
		case hash != row.SHA256:
			r.add(Altered, "row "+row.Name, write.Position, "it is not what event %s wrote", write.EventID)
		}
		delete(write.Recorded, row.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(write.Recorded)) {
		if write.Erasable {
			r.Checked.Erased++
		} else {
			r.add(Missing, "row "+name, write.Position, "event %s wrote it", write.EventID)
		}
	}
}
