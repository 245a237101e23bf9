package airspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/airspace/terrain/tilefile"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

// patchBatchBytes stays under the route's limit once the patches are in base64.
const patchBatchBytes = 2 << 20

// importedTiles is what `terrain import` and `terrain fetch` print.
type importedTiles struct {
	Tiles []client.TileAdded `json:"tiles"`
	// Covered and Unavailable name the square degrees that a fetch did not need, and those that its source lacks.
	Covered     []string `json:"covered,omitempty"`
	Unavailable []string `json:"unavailable,omitempty"`
}

func terrainImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE...",
		Short: "Add SRTM .hgt or GeoTIFF elevation tiles",
		Long: `Add SRTM .hgt or GeoTIFF elevation tiles, plain or in zip or gzip files.

A GeoTIFF must be in WGS 84 degrees, with heights above sea level. A tile replaces one of the same name and
area. Importing it again changes nothing.`,
		Example: "  fleetline terrain import N47E008.hgt\n  fleetline terrain import tiles/*.tif",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			var imported importedTiles
			for _, path := range paths {
				file, err := readTileFile(path)
				if err == nil {
					err = imported.add(cmd.Context(), api, path, file)
				}
				if err != nil {
					return imported.failure(cmd, fmt.Errorf("%s: %w", path, err))
				}
			}
			return output.Value(cmd, imported, describeImportedTiles)
		},
	}
}

func readTileFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // without the path, which the caller adds
	}
	defer file.Close()
	return tilefile.ReadAll(file)
}

// add imports each tile in a file.
func (t *importedTiles) add(ctx context.Context, api client.Client, name string, file []byte) error {
	for tile, err := range tilefile.Read(name, file) {
		if err != nil {
			return err
		}
		added, err := importTile(ctx, api, tile)
		if err != nil {
			return err
		}
		t.Tiles = append(t.Tiles, added)
	}
	return nil
}

func (t *importedTiles) failure(cmd *cobra.Command, err error) error {
	if len(t.Tiles) > 0 {
		err = fmt.Errorf("stopped after importing %s: %w", output.Counted(len(t.Tiles), "tile"), err)
	}
	return output.Failure(cmd, err)
}

// importTile cuts a tile up here, so that the server never holds more than one batch of it.
func importTile(ctx context.Context, api client.Client, tile tilefile.Tile) (client.TileAdded, error) {
	patches, err := tile.Patches()
	if err != nil {
		return client.TileAdded{}, err
	}
	id := terrain.TileIDOf(patches)
	for len(patches) > 0 {
		upload := client.PatchUpload{TileID: id}
		for size := 0; len(patches) > 0 && size < patchBatchBytes && len(upload.Patches) < airspace.MaxPatchesAtOnce; patches = patches[1:] {
			upload.Patches, size = append(upload.Patches, []byte(patches[0])), size+len(patches[0])
		}
		stored, err := api.UploadPatches(ctx, upload)
		if err != nil {
			return client.TileAdded{}, err
		}
		if stored.Complete {
			break
		}
	}
	return api.AddTile(ctx, client.TileRequest{ID: id, Name: tile.Name})
}

func describeImportedTiles(w io.Writer, imported importedTiles) {
	for _, tile := range imported.Tiles {
		switch {
		case !tile.New:
			fmt.Fprintf(w, "%s is already there, as %s.\n", tile.Name, tile.ID)
		case len(tile.Replaced) > 0:
			fmt.Fprintf(w, "Added %s as %s, which replaced %s.\n", tile.Name, tile.ID, strings.Join(tile.Replaced, ", "))
		default:
			fmt.Fprintf(w, "Added %s as %s.\n", tile.Name, tile.ID)
		}
	}
	if len(imported.Covered) > 0 {
		fmt.Fprintf(w, "There is terrain already for %s.\n", strings.Join(imported.Covered, ", "))
	}
	if len(imported.Unavailable) > 0 {
		fmt.Fprintf(w, "The source has no tile for %s, which may be open sea. The ground there stays unknown.\n", strings.Join(imported.Unavailable, ", "))
	}
}
