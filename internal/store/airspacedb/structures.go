package airspacedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

var structureVersions = store.History{
	Table:   "structure_versions",
	Key:     []string{"structure_id", "version"},
	Columns: []string{"kind", "removed", "recorded_at", "document"},
}

var endOfTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

func (w writer) PutStructure(record airspace.StructureRecord, e event.Event) error {
	whole, err := store.JSONText(record)
	if err != nil {
		return err
	}
	placed, err := store.JSONText(record.Placed)
	if err != nil {
		return err
	}
	id := record.Placed.ID
	err = structureVersions.Insert(w.Tx, e.Tenant, e.ID, id, record.Placed.Version, string(record.Placed.Kind), record.Removed, e.OccurredAt, whole)
	if err != nil {
		return err
	}
	if record.Placed.Version > 1 {
		w.Write(`DELETE FROM structure_tiles WHERE tenant = $1 AND structure_id = $2
			AND tile = ANY (ARRAY(SELECT unnest(tiles) FROM structures WHERE tenant = $1 AND id = $2))`, e.Tenant, id)
		w.Write(`DELETE FROM structures WHERE tenant = $1 AND id = $2`, e.Tenant, id)
	}
	if !record.Removed {
		tiles, box := record.Tiles(), record.Placed.Box()
		w.Write(`INSERT INTO structures (tenant, id, tiles, placed) VALUES ($1, $2, coalesce($3, '{}'::int8[]), $4)`, e.Tenant, id, tiles, placed)
		w.Write(`INSERT INTO structure_tiles (tenant, structure_id, low_x, low_y, low_z, high_x, high_y, high_z, tile)
			SELECT $1::text, $2::text, $3::int8, $4::int8, $5::int8, $6::int8, $7::int8, $8::int8, * FROM unnest($9::int8[])`,
			e.Tenant, id, box.Low[0], box.Low[1], box.Low[2], box.High[0], box.High[1], box.High[2], tiles)
	} else if record.Corridor != nil {
		w.Write(`DELETE FROM corridor_slots WHERE tenant = $1 AND corridor_id = $2`, e.Tenant, id)
	} else {
		w.Write(`DELETE FROM zone_listings WHERE tenant = $1 AND zone_id = $2`, e.Tenant, id)
	}
	return w.Append(e)
}

func (w writer) ListZones(tenant string, listed, unlisted []airspace.ZoneListing) {
	keys, zoneIDs := unzipListings(listed)
	w.Write(`INSERT INTO zone_listings (tenant, key, zone_id)
		SELECT $1, * FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING`, tenant, keys, zoneIDs)
	keys, zoneIDs = unzipListings(unlisted)
	w.Write(`DELETE FROM zone_listings
		WHERE tenant = $1 AND (key, zone_id) IN (SELECT * FROM unnest($2::text[], $3::text[]))`, tenant, keys, zoneIDs)
}

// CopyZoneListings adds those of another database, of any release, for the zones that this one has in force.
func (s Store) CopyZoneListings(ctx context.Context, from *store.DB, tenant string) error {
	listings, err := store.All(ctx, from, pgx.RowToStructByPos[airspace.ZoneListing], `SELECT key, zone_id FROM zone_listings WHERE tenant = $1`, tenant)
	if store.IsMissingTable(err) {
		return nil // format 1 has none
	} else if err != nil {
		return err
	}
	keys, zoneIDs := unzipListings(listings)
	return s.db.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		tx.Write(`INSERT INTO zone_listings (tenant, key, zone_id) SELECT $1, l.* FROM unnest($2::text[], $3::text[]) AS l (key, zone_id)
			WHERE l.zone_id IN (SELECT id FROM structures WHERE tenant = $1) ON CONFLICT DO NOTHING`, tenant, keys, zoneIDs)
		return nil
	})
}

func unzipListings(listings []airspace.ZoneListing) (keys, zoneIDs []string) {
	for _, listing := range listings {
		keys, zoneIDs = append(keys, listing.Key), append(zoneIDs, listing.ZoneID)
	}
	return keys, zoneIDs
}

func (r reader) ZoneListings(ctx context.Context, tenant string, keys []string) ([]airspace.ZoneListing, error) {
	return store.All(ctx, r.q, pgx.RowToStructByPos[airspace.ZoneListing], `
		SELECT other.key, other.zone_id FROM unnest($2::text[]) AS wanted (key),
			LATERAL (SELECT zone_id FROM zone_listings WHERE tenant = $1 AND key = wanted.key ORDER BY zone_id) own,
			LATERAL (SELECT key, zone_id FROM zone_listings WHERE tenant = $1 AND zone_id = own.zone_id ORDER BY key) other`, tenant, keys)
}

func (r reader) Structures(ctx context.Context, tenant string, ids []string) ([]airspace.StructureRecord, error) {
	return store.All(ctx, r.q, store.RowToJSON[airspace.StructureRecord], `
		SELECT DISTINCT ON (structure_id) document FROM structure_versions
		WHERE tenant = $1 AND structure_id = ANY ($2) ORDER BY structure_id, version DESC`, tenant, ids)
}

func (r reader) StructureVersions(ctx context.Context, tenant string, versions []airspace.Version) ([]airspace.StructureRecord, error) {
	ids, numbers := unzip(versions)
	return store.All(ctx, r.q, store.RowToJSON[airspace.StructureRecord], `
		SELECT v.document FROM unnest($2::text[], $3::int8[]) WITH ORDINALITY AS wanted (id, version, place)
		JOIN structure_versions v ON v.tenant = $1 AND v.structure_id = wanted.id AND v.version = wanted.version
		ORDER BY wanted.place`, tenant, ids, numbers)
}

func (r reader) StructuresAt(ctx context.Context, tenant string, kind rules.Kind, moment airspace.Moment, page airspace.Page) ([]airspace.StructureRecord, bool, error) {
	if moment.Time.IsZero() {
		moment.Time = endOfTime
	}
	return store.Page(ctx, r.q, page.Limit, store.RowToJSON[airspace.StructureRecord], `
		SELECT document FROM structure_versions v
		WHERE tenant = $1 AND structure_id > $4 AND kind = $6 AND NOT removed
			AND CASE WHEN $3::int8 IS NULL THEN v.recorded_at <= $2
				ELSE (SELECT position FROM ledger_entries WHERE event_id = v.event_id) <= $3 END
			AND NOT EXISTS (
				SELECT 1 FROM structure_versions later
				WHERE later.tenant = v.tenant AND later.structure_id = v.structure_id AND later.version > v.version
					AND CASE WHEN $3::int8 IS NULL THEN later.recorded_at <= $2
						ELSE (SELECT position FROM ledger_entries WHERE event_id = later.event_id) <= $3 END)
		ORDER BY structure_id LIMIT $5`, tenant, moment.Time, moment.Position, page.Cursor, page.Limit, kind)
}

// selectStructuresNear reads only those of some tiles' structures whose boxes meet another.
const selectStructuresNear = `
	SELECT (SELECT placed FROM structures WHERE tenant = $1 AND id = near.structure_id) FROM (
		SELECT DISTINCT structure_id FROM structure_tiles WHERE tile = ANY ($2) AND tenant = $1
			AND high_x >= $3 AND high_y >= $4 AND high_z >= $5 AND low_x <= $6 AND low_y <= $7 AND low_z <= $8
	) near`

func queueStructures(batch *pgx.Batch, into *[]rules.Structure, tenant string, tiles []int64, box geometry.Box) {
	store.QueueAll(batch, into, store.RowToJSON[rules.Structure], selectStructuresNear,
		tenant, tiles, box.Low[0], box.Low[1], box.Low[2], box.High[0], box.High[1], box.High[2])
}

func (r reader) StructuresIn(ctx context.Context, tenant string, tiles []int64) (found []rules.Structure, err error) {
	var batch pgx.Batch
	queueStructures(&batch, &found, tenant, tiles, geometry.Everywhere)
	err = r.q.Send(ctx, &batch)
	return found, err
}
