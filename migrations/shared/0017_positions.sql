-- Where vehicles said that they were. These prove nothing about a booking, so the ledger has no part in them.
CREATE TABLE IF NOT EXISTS positions (
    tenant     text NOT NULL,
    project    text NOT NULL,
    route_id   text NOT NULL,
    time       timestamptz NOT NULL,
    lat        float8 NOT NULL,
    lon        float8 NOT NULL,
    alt_m      float8 NOT NULL,
    on_booking bool NOT NULL,
    PRIMARY KEY (tenant, route_id, time)
);

CREATE INDEX IF NOT EXISTS positions_by_age ON positions (tenant, time);

-- A flight that has left its booking is not where its holds are, so it is found by its tiles.
ALTER TABLE routes ADD COLUMN IF NOT EXISTS straying bool NOT NULL DEFAULT false;
CREATE INDEX IF NOT EXISTS routes_straying ON routes (tenant) WHERE straying;
