package apptest

import (
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// AddTerrain imports a small grid as a tile. Package terraintest makes grids.
func AddTerrain(t testing.TB, admin client.Client, name string, grid *terrain.Grid) airspace.TileAdded {
	t.Helper()
	patches, err := grid.Patches()
	if err != nil {
		t.Fatal(err)
	}
	id := terrain.TileIDOf(patches)
	Post[airspace.PatchesStored](t, admin, "/v1/terrain/patches", airspace.PatchUpload{TileID: id, Patches: patches})
	return Post[airspace.TileAdded](t, admin, "/v1/terrain/tiles", airspace.TileRequest{ID: id, Name: name})
}
