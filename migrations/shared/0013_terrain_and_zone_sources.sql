-- Elevation tiles. A tile is in use while its latest version is not a removal.
CREATE TABLE IF NOT EXISTS terrain_tile_versions (
    tenant      text NOT NULL,
    tile_id     text NOT NULL,
    version     int8 NOT NULL,
    event_id    uuid NOT NULL,
    name        text NOT NULL,
    step_arc_s  float8 NOT NULL,
    removed     bool NOT NULL,
    recorded_at timestamptz NOT NULL,
    document    text NOT NULL,
    CONSTRAINT terrain_tile_versions_pkey PRIMARY KEY (tenant, tile_id, version)
);

-- A tile's heights, an arc-minute square to a row. They outlive its removal, since receipts cite them.
CREATE TABLE IF NOT EXISTS terrain_patches (
    tenant  text NOT NULL,
    block   int4 NOT NULL,
    tile_id text NOT NULL,
    sha256  text NOT NULL,
    patch   bytea NOT NULL,
    PRIMARY KEY (tenant, block, tile_id)
);

CREATE INDEX IF NOT EXISTS terrain_patches_by_tile ON terrain_patches (tile_id, tenant);

-- Which source lists which zone in force. The key is a hash of the source and the zone's identifier.
CREATE TABLE IF NOT EXISTS zone_listings (
    tenant  text NOT NULL,
    key     text NOT NULL,
    zone_id text NOT NULL,
    PRIMARY KEY (tenant, key, zone_id)
);

CREATE INDEX IF NOT EXISTS zone_listings_by_zone ON zone_listings (tenant, zone_id);
