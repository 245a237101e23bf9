package airspacedb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

var tileVersions = store.History{
	Table:   "terrain_tile_versions",
	Key:     []string{"tile_id", "version"},
	Columns: []string{"name", "step_arc_s", "removed", "recorded_at", "document"},
}

func (w writer) PutTile(record airspace.TileRecord, e event.Event) error {
	document, err := store.JSONText(record)
	if err != nil {
		return err
	}
	err = tileVersions.Insert(w.Tx, e.Tenant, e.ID, record.ID, record.Version, record.Name, record.StepArcS, record.Removed, e.OccurredAt, document)
	if err != nil {
		return err
	}
	return w.Append(e)
}

func (w writer) PutPatches(tenant, tileID string, byBlock map[terrain.Block]terrain.Patch) {
	var blocks []terrain.Block
	var hashes []string
	var patches [][]byte
	for block, patch := range byBlock {
		blocks, hashes, patches = append(blocks, block), append(hashes, patch.SHA256()), append(patches, patch)
	}
	w.Write(`INSERT INTO terrain_patches (tenant, tile_id, block, sha256, patch)
		SELECT $1, $2, * FROM unnest($3::int4[], $4::text[], $5::bytea[])
		ON CONFLICT DO NOTHING`, tenant, tileID, blocks, hashes, patches)
}

func (r reader) Tile(ctx context.Context, tenant, id string) (*airspace.TileRecord, error) {
	return store.Optional(store.One(ctx, r.q, store.RowToJSON[airspace.TileRecord], `
		SELECT document FROM terrain_tile_versions WHERE tenant = $1 AND tile_id = $2 ORDER BY version DESC LIMIT 1`, tenant, id))
}

func (r reader) Tiles(ctx context.Context, tenant, name string, page airspace.Page) ([]airspace.TileRecord, bool, error) {
	return store.Page(ctx, r.q, page.Limit, store.RowToJSON[airspace.TileRecord], `
		SELECT document FROM (
			SELECT DISTINCT ON (tile_id) tile_id, name, removed, document FROM terrain_tile_versions
			WHERE tenant = $1 AND tile_id > $3 ORDER BY tile_id, version DESC
		) latest
		WHERE NOT removed AND $2 IN ('', name) ORDER BY tile_id LIMIT $4`, tenant, name, page.Cursor, page.Limit)
}

func (r reader) Uploaded(ctx context.Context, tenant, tileID string) ([]airspace.StoredPatch, error) {
	return store.All(ctx, r.q, pgx.RowToStructByPos[airspace.StoredPatch], `
		SELECT block, sha256 FROM terrain_patches WHERE tenant = $1 AND tile_id = $2 ORDER BY block`, tenant, tileID)
}

// tilePatch is a patch and the tile that it belongs to.
type tilePatch struct {
	TileID string
	Patch  []byte
}

func excerptOf(rows []tilePatch) (excerpt terrain.Excerpt) {
	for _, row := range rows {
		excerpt.TileIDs, excerpt.Patches = append(excerpt.TileIDs, row.TileID), append(excerpt.Patches, row.Patch)
	}
	excerpt.TileIDs = slices.Compact(excerpt.TileIDs)
	return excerpt
}

// queueTerrain reads the patches of the tiles in use: the finest tile first, and of equals the latest.
func queueTerrain(batch *pgx.Batch, into *[]tilePatch, tenant string, blocks []terrain.Block) {
	store.QueueAll(batch, into, pgx.RowToStructByPos[tilePatch], `
		SELECT p.tile_id, p.patch
		FROM unnest($2::int4[]) AS wanted (block),
			LATERAL (SELECT tile_id, patch FROM terrain_patches WHERE tenant = $1 AND block = wanted.block ORDER BY tile_id) p,
			LATERAL (SELECT step_arc_s, recorded_at, removed FROM terrain_tile_versions
			         WHERE tenant = $1 AND tile_id = p.tile_id ORDER BY version DESC LIMIT 1) tile
		WHERE NOT tile.removed
		ORDER BY tile.step_arc_s, tile.recorded_at DESC, p.tile_id, wanted.block LIMIT $3`, tenant, blocks, airspace.MaxPatchesUnderRoute+1)
}

func (r reader) Terrain(ctx context.Context, tenant string, blocks []terrain.Block) (terrain.Excerpt, error) {
	var batch pgx.Batch
	var rows []tilePatch
	queueTerrain(&batch, &rows, tenant, blocks)
	err := r.q.Send(ctx, &batch)
	return excerptOf(rows), err
}

func (r reader) CitedTerrain(ctx context.Context, tenant string, tileIDs []string, blocks []terrain.Block) (terrain.Excerpt, error) {
	rows, err := store.All(ctx, r.q, pgx.RowToStructByPos[tilePatch], `
		SELECT p.tile_id, p.patch FROM unnest($2::text[]) WITH ORDINALITY AS cited (tile_id, place)
		JOIN terrain_patches p ON p.tenant = $1 AND p.tile_id = cited.tile_id AND p.block = ANY ($3::int4[])
		ORDER BY cited.place, p.block`, tenant, tileIDs, blocks)
	return excerptOf(rows), err
}

// A tile's id follows from the hashes of its patches, and the ledger vouches for the id. So the audit
// checks each patch against its hash, and each tile's hashes against its id.
const (
	patchesBesideHashes = `SELECT tile_id, block, sha256, patch FROM terrain_patches WHERE tenant = $1`
	hashesBesideTiles   = `
		SELECT tile_id, (SELECT array_agg(sha256) FROM terrain_patches p WHERE p.tenant = $1 AND p.tile_id = v.tile_id)
		FROM terrain_tile_versions v WHERE tenant = $1 AND version = 1`
)

func comparePatch(row pgx.CollectableRow) (tileID string, agrees bool, err error) {
	var stored airspace.StoredPatch
	var patch []byte
	if err := row.Scan(&tileID, &stored.Block, &stored.SHA256, &patch); err != nil {
		return tileID, false, err
	}
	block, _, damaged := terrain.Patch(patch).Decode()
	return tileID, damaged == nil && stored == airspace.StoredPatch{Block: block, SHA256: terrain.Patch(patch).SHA256()}, nil
}

func compareTile(row pgx.CollectableRow) (tileID string, agrees bool, err error) {
	var hashes []string
	err = row.Scan(&tileID, &hashes)
	return tileID, terrain.TileID(hashes) == tileID, err
}
