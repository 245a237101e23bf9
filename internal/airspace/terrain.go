package airspace

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	// MaxPatchesAtOnce bounds one upload.
	MaxPatchesAtOnce = 2000
	// MaxPatchesUnderRoute bounds the terrain that one proof reads, and so the size of its export.
	MaxPatchesUnderRoute = 2000
)

// Tile is an imported elevation file.
type Tile struct {
	ID   string `json:"id" doc:"Derived from the tile's heights."`
	Name string `json:"name"`
	// Box holds the blocks in which the tile knows some ground.
	terrain.Box
	StepArcS float64   `json:"step_arc_s" doc:"Arc-seconds between rows. Where tiles overlap, the finest is used, and of equals the latest."`
	Patches  int       `json:"patches"`
	AddedAt  time.Time `json:"added_at"`
}

// TileRecord is one stored version of a tile.
type TileRecord struct {
	Tile
	Version int64 `json:"version"`
	Removed bool  `json:"removed,omitzero"`
}

// StoredPatch describes an uploaded patch.
type StoredPatch struct {
	Block  terrain.Block
	SHA256 string
}

// PatchUpload is part of a tile. No flight is judged by it until the tile is added.
type PatchUpload struct {
	TileID  string          `json:"tile_id"`
	Patches []terrain.Patch `json:"patches"`
}

// PatchesStored is the reply to a PatchUpload.
type PatchesStored struct {
	Complete bool `json:"complete" doc:"The whole tile is stored already, so the rest need not be sent."`
}

// TileRequest puts an uploaded tile to use.
type TileRequest struct {
	ID   string `json:"id"`
	Name string `json:"name" doc:"The tile replaces any of this name that covers the same area."`
}

// TileAdded is the reply to a TileRequest.
type TileAdded struct {
	Tile
	New      bool     `json:"new" doc:"False if the very same heights were in use already."`
	Replaced []string `json:"replaced" doc:"The ids of the tiles that it replaced."`
	once.Flag
}

// TileList is a page of tiles.
type TileList struct {
	Tiles  []Tile `json:"tiles"`
	Cursor string `json:"cursor,omitempty"`
}

// TerrainAt is the terrain at a place.
type TerrainAt struct {
	AMSLM *float64 `json:"amsl_m" doc:"The height above sea level, or null if it is unknown."`
	// Excerpt is the block that holds the place.
	terrain.Excerpt
}

// UploadPatches stores part of a tile. It is safe to repeat.
func (s *Service) UploadPatches(ctx context.Context, caller scope.Caller, upload PatchUpload) (reply PatchesStored, err error) {
	if err := caller.Require(scope.Admin); err != nil {
		return reply, err
	}
	if _, err := wire.Label("tile_id", upload.TileID, maxLabelBytes); err != nil {
		return reply, err
	}
	if len(upload.Patches) == 0 || len(upload.Patches) > MaxPatchesAtOnce {
		return reply, fault.Field("patches", "must have from 1 to %d entries", MaxPatchesAtOnce)
	}
	byBlock := map[terrain.Block]terrain.Patch{}
	for i, patch := range upload.Patches {
		block, _, err := patch.Decode()
		if err != nil {
			return reply, fault.Field(fmt.Sprintf("patches[%d]", i), "is not usable: %v", err)
		}
		byBlock[block] = patch
	}
	err = s.Store.Transact(ctx, nil, func(tx Tx) error {
		// Receipts cite a tile once it has been added, so from then on it never changes.
		added, err := tx.Tile(ctx, caller.Tenant, upload.TileID)
		if reply.Complete = added != nil; err == nil && added == nil {
			tx.PutPatches(caller.Tenant, upload.TileID, byBlock)
		}
		return err
	})
	return reply, err
}

// AddTile puts a tile to use, all at once, when all of it has been uploaded.
func (s *Service) AddTile(ctx context.Context, caller scope.Caller, key string, request TileRequest) (TileAdded, error) {
	call, err := beginWrite(caller, scope.Admin, key, "terrain.add", request)
	if err != nil {
		return TileAdded{}, err
	}
	_, badID := wire.Label("id", request.ID, maxLabelBytes)
	name, badName := wire.Label("name", request.Name, maxLabelBytes)
	if err := cmp.Or(badID, badName); err != nil {
		return TileAdded{}, err
	}
	return write(ctx, s, call, func(tx Tx) (reply TileAdded, err error) {
		previous, err := tx.Tile(ctx, caller.Tenant, request.ID)
		if err != nil {
			return reply, err
		}
		record := valueOr(previous, TileRecord{Removed: true})
		if !record.Removed {
			return TileAdded{Tile: record.Tile}, nil
		}
		if record.Tile, err = describeUploaded(ctx, tx, caller.Tenant, request.ID); err != nil {
			return reply, err
		}
		record.Name, record.AddedAt, record.Removed = name, s.Now(), false
		reply = TileAdded{Tile: record.Tile, New: true}

		const moreThanCanShareAName = 1000
		namesakes, _, err := tx.Tiles(ctx, caller.Tenant, name, Page{Limit: moreThanCanShareAName})
		if err != nil {
			return reply, err
		}
		for _, old := range slices.DeleteFunc(namesakes, func(old TileRecord) bool { return old.Box != record.Box }) {
			old.Removed, reply.Replaced = true, append(reply.Replaced, old.ID)
			if err := s.putTile(tx, caller, old, "terrain.removed"); err != nil {
				return reply, err
			}
		}
		return reply, s.putTile(tx, caller, record, "terrain.added")
	})
}

// describeUploaded checks that the stored patches are the whole of the tile with an id.
func describeUploaded(ctx context.Context, from TerrainReader, tenant, id string) (Tile, error) {
	stored, err := from.Uploaded(ctx, tenant, id)
	if err != nil {
		return Tile{}, err
	}
	tile := Tile{ID: id, Patches: len(stored), Box: terrain.Box{South: 90, West: 180, North: -90, East: -180}}
	hashes := make([]string, len(stored))
	for i, patch := range stored {
		hashes[i], tile.Box = patch.SHA256, tile.Union(patch.Block.Box())
	}
	if len(stored) == 0 || terrain.TileID(hashes) != id {
		return Tile{}, fault.New(fault.Conflict, "incomplete_tile", "the %d patch(es) that were uploaded are not the whole of %s; import its file again", len(stored), id)
	}
	first, err := from.CitedTerrain(ctx, tenant, []string{id}, []terrain.Block{stored[0].Block})
	if err != nil {
		return Tile{}, err
	}
	_, grid, err := first.Patches[0].Decode()
	if err != nil {
		return Tile{}, err
	}
	tile.StepArcS = flight.Round(grid.LatStepDeg*3600, 3)
	return tile, nil
}

// RemoveTile takes a tile out of use. Its patches stay, for the receipts that cite them.
func (s *Service) RemoveTile(ctx context.Context, caller scope.Caller, key, id string) (Removed, error) {
	call, err := beginWrite(caller, scope.Admin, key, "terrain.remove", id)
	if err != nil {
		return Removed{}, err
	}
	return write(ctx, s, call, func(tx Tx) (Removed, error) {
		record, err := tx.Tile(ctx, caller.Tenant, id)
		if err != nil {
			return Removed{}, err
		}
		if record == nil || record.Removed {
			return Removed{}, fault.Missing("tile %q", id)
		}
		record.Removed = true
		return Removed{ID: id}, s.putTile(tx, caller, *record, "terrain.removed")
	})
}

// putTile stores the next version of a tile, and tells the whole tenant.
func (s *Service) putTile(tx Tx, caller scope.Caller, record TileRecord, eventType string) error {
	record.Version++
	e := event.New(caller, eventType, record.ID, s.Now())
	e.Audience, e.Facts = event.ForTenant, map[string]any{"version": record.Version}
	return tx.PutTile(record, e)
}

// Tiles lists the tiles in use.
func (s *Service) Tiles(ctx context.Context, caller scope.Caller, page Page) (TileList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return TileList{}, err
	}
	records, more, err := s.Store.Tiles(ctx, caller.Tenant, "", page)
	list := TileList{Cursor: nextCursor(records, more, func(record TileRecord) string { return record.ID })}
	for _, record := range records {
		list.Tiles = append(list.Tiles, record.Tile)
	}
	return list, err
}

// TerrainAt gives the terrain at a place. Like Ground, it needs no role.
func (s *Service) TerrainAt(ctx context.Context, caller scope.Caller, latDeg, lonDeg float64) (reply TerrainAt, err error) {
	if err := wire.CheckRanges("", wire.Between("lat", latDeg, -90, 90), wire.Between("lon", lonDeg, -180, 180)); err != nil {
		return reply, err
	}
	ground := terrain.NewLazyMap(func(block terrain.Block) (_ []terrain.Patch, err error) {
		reply.Excerpt, err = s.Store.Terrain(ctx, caller.Tenant, []terrain.Block{block})
		return reply.Patches, err
	})
	if heightM, known := ground.HeightM(latDeg, lonDeg); known {
		reply.AMSLM = new(math.Round(heightM*10) / 10)
	}
	return reply, ground.Err()
}

// Ground gives the caller's terrain, which is read as it is needed. Check its Err after use.
// It needs no role, since whoever may have a mission read needs the ground under it.
func (s *Service) Ground(ctx context.Context, caller scope.Caller) *terrain.Map {
	patchesRead := 0
	return terrain.NewLazyMap(func(block terrain.Block) ([]terrain.Patch, error) {
		excerpt, err := s.Store.Terrain(ctx, caller.Tenant, []terrain.Block{block})
		patchesRead += len(excerpt.Patches)
		return excerpt.Patches, cmp.Or(err, checkTerrainSize(patchesRead))
	})
}

// TerrainErrorM is how far off the policy takes elevation data to be. Like Ground, it needs no role.
func (s *Service) TerrainErrorM(ctx context.Context, caller scope.Caller) (float64, error) {
	inForce, err := s.Store.Policy(ctx, caller.Tenant)
	return inForce.Policy.TerrainErrorM, err
}

// lazyTerrain is for judging a route that has been booked, whose size is therefore bounded already.
func lazyTerrain(ctx context.Context, from TerrainReader, tenant string) *terrain.Map {
	return terrain.NewLazyMap(func(block terrain.Block) ([]terrain.Patch, error) {
		excerpt, err := from.Terrain(ctx, tenant, []terrain.Block{block})
		return excerpt.Patches, err
	})
}

func checkTerrainSize(patches int) error {
	if patches > MaxPatchesUnderRoute {
		return flight.TooLarge("the route passes over more than %d patches of terrain, each an arc-minute square", MaxPatchesUnderRoute)
	}
	return nil
}
