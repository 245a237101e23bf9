-- What each of a project's past flights showed. A track holds no place.
CREATE TABLE IF NOT EXISTS tracks (
    tenant     text NOT NULL,
    project    text NOT NULL,
    id         text NOT NULL,
    class      text NOT NULL,
    flown_at   timestamptz NOT NULL,
    -- The band of its forecast wind, or NULL if nothing is learned from it.
    band       int8,
    fell_short bool NOT NULL,
    track      text NOT NULL,
    PRIMARY KEY (tenant, project, id)
);

CREATE INDEX IF NOT EXISTS tracks_by_time ON tracks (tenant, project, flown_at, id);
CREATE INDEX IF NOT EXISTS tracks_by_band ON tracks (tenant, project, class, band, flown_at, id);
CREATE INDEX IF NOT EXISTS tracks_that_fell_short ON tracks (tenant, project, class, flown_at, id) WHERE fell_short;

-- What a class's tracks show, written again with each change to them. A receipt holds what it used.
CREATE TABLE IF NOT EXISTS lessons (
    tenant  text NOT NULL,
    project text NOT NULL,
    class   text NOT NULL,
    lesson  text NOT NULL,
    PRIMARY KEY (tenant, project, class)
);
