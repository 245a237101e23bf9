package grants

import (
	"maps"
	"slices"
)

// MemoryTables lists the tables of chunks, claims and conflicts. Each has the columns
// tenant and project, and a project's rows there go when the project is deleted.
func MemoryTables() []string {
	return slices.Concat(slices.Sorted(maps.Keys(search)), slices.Sorted(maps.Keys(claims)))
}
