-- What a project has said of each of its vehicles. A receipt holds the values that its proof used.
CREATE TABLE IF NOT EXISTS vehicles (
    tenant  text NOT NULL,
    project text NOT NULL,
    id      text NOT NULL,
    profile text NOT NULL,
    PRIMARY KEY (tenant, project, id)
);

-- The operator's own file, from which a route is exported. Nothing that is signed depends on it.
CREATE TABLE IF NOT EXISTS route_sources (
    tenant   text NOT NULL,
    project  text NOT NULL,
    route_id text NOT NULL,
    name     text NOT NULL,
    format   text NOT NULL,
    content  bytea NOT NULL,
    settings text NOT NULL,
    PRIMARY KEY (tenant, project, route_id)
);
