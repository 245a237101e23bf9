-- Every version of every route. The world at any moment is rebuilt from these.
CREATE TABLE IF NOT EXISTS route_versions (
    tenant      text NOT NULL,
    route_id    text NOT NULL,
    version     int8 NOT NULL,
    event_id    uuid NOT NULL,
    project     text NOT NULL,
    state       text NOT NULL,
    due_at      timestamptz NOT NULL,
    recorded_at timestamptz NOT NULL,
    document    text NOT NULL,
    CONSTRAINT route_versions_pkey PRIMARY KEY (tenant, route_id, version)
);

-- Each route's latest version, cut down to what other routes are judged against.
CREATE TABLE IF NOT EXISTS routes (
    tenant    text NOT NULL,
    id        text NOT NULL,
    project   text NOT NULL,
    version   int8 NOT NULL,
    state     text NOT NULL CHECK (state IN ('planned', 'committed', 'active', 'completed', 'cancelled', 'expired')),
    overdue   bool NOT NULL, -- whether that has been announced; the proof goes by due_at
    due_at    timestamptz NOT NULL,
    tiles     int8[],
    neighbour text NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- Every commit reads the first of these and writes the second. Kept apart, the two do not make
-- unrelated commits conflict.
CREATE INDEX IF NOT EXISTS routes_active ON routes (tenant, due_at) WHERE state = 'active';
CREATE INDEX IF NOT EXISTS routes_waiting ON routes (tenant, due_at) WHERE state IN ('planned', 'committed');

-- A writer inserts the highest seq that it saw, plus one, so booking without having seen every
-- neighbour breaks this key. The slot comes first so that past holds are one range to prune.
CREATE TABLE IF NOT EXISTS holds (
    tenant   text NOT NULL,
    slot     int8 NOT NULL,
    cell     int8 NOT NULL,
    seq      int8 NOT NULL,
    route_id text NOT NULL,
    CONSTRAINT holds_pkey PRIMARY KEY (tenant, slot, cell, seq)
);

-- Every version of every zone and corridor.
CREATE TABLE IF NOT EXISTS structure_versions (
    tenant       text NOT NULL,
    structure_id text NOT NULL,
    version      int8 NOT NULL,
    event_id     uuid NOT NULL,
    kind         text NOT NULL CHECK (kind IN ('zone', 'corridor')),
    removed      bool NOT NULL,
    recorded_at  timestamptz NOT NULL,
    document     text NOT NULL,
    CONSTRAINT structure_versions_pkey PRIMARY KEY (tenant, structure_id, version)
);

-- The zones and corridors that flights are judged against now.
CREATE TABLE IF NOT EXISTS structures (
    tenant text NOT NULL,
    id     text NOT NULL,
    tiles  int8[] NOT NULL,
    placed text NOT NULL,
    PRIMARY KEY (tenant, id)
);

CREATE INDEX IF NOT EXISTS structures_by_tile ON structures USING gin (tiles);

CREATE TABLE IF NOT EXISTS corridor_slots (
    tenant      text NOT NULL,
    slot        int8 NOT NULL,
    corridor_id text NOT NULL,
    capacity    int8 NOT NULL,
    used        int8 NOT NULL,
    route_ids   text[] NOT NULL,
    PRIMARY KEY (tenant, slot, corridor_id),
    CONSTRAINT corridor_within_capacity CHECK (used <= capacity)
);

CREATE TABLE IF NOT EXISTS receipts (
    tenant       text NOT NULL,
    id           text NOT NULL,
    event_id     uuid NOT NULL,
    project      text NOT NULL,
    route_id     text NOT NULL,
    body         text NOT NULL, -- RFC 8785, the very bytes that were hashed
    content_hash text NOT NULL,
    token        text NOT NULL,
    sources      text NOT NULL, -- where an auditor's export finds the evidence
    PRIMARY KEY (tenant, id)
);

CREATE TABLE IF NOT EXISTS commands (
    tenant     text NOT NULL,
    project    text NOT NULL,
    id         text NOT NULL,
    event_id   uuid NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('move', 'revoke')),
    vehicle_id text NOT NULL,
    route_id   text NOT NULL,
    receipt_id text NOT NULL,
    issued_at  timestamptz NOT NULL,
    PRIMARY KEY (tenant, project, id)
);

-- A command is pending until it has a row here.
CREATE TABLE IF NOT EXISTS command_acks (
    tenant       text NOT NULL,
    command_id   text NOT NULL,
    event_id     uuid NOT NULL,
    delivered_by text NOT NULL,
    delivered_at timestamptz NOT NULL,
    CONSTRAINT command_acks_pkey PRIMARY KEY (tenant, command_id)
);

-- An episode's standing is not here: it is read from its verdicts, which are claims.
CREATE TABLE IF NOT EXISTS episodes (
    tenant        text NOT NULL,
    key           text NOT NULL, -- the id in lower case
    event_id      uuid NOT NULL,
    project       text NOT NULL,
    region        text NOT NULL,
    vehicle_class text NOT NULL,
    document      text NOT NULL,
    CONSTRAINT episodes_pkey PRIMARY KEY (tenant, key)
);

CREATE INDEX IF NOT EXISTS episodes_by_scenario ON episodes (tenant, region, vehicle_class);

-- Recall filters first and then ranks what is left exactly, so there is no vector index to starve.
CREATE TABLE IF NOT EXISTS episode_vectors (
    tenant      text NOT NULL,
    episode_key text NOT NULL,
    space       text NOT NULL,
    embedding   vector NOT NULL,
    PRIMARY KEY (tenant, episode_key, space)
);

CREATE TABLE IF NOT EXISTS episode_reads (
    tenant        text NOT NULL,
    receipt_id    text NOT NULL,
    rank          int8 NOT NULL,
    event_id      uuid NOT NULL,
    episode_id    text NOT NULL,
    similarity    float8 NOT NULL,
    causal_weight float8 NOT NULL,
    exact_match   bool NOT NULL,
    PRIMARY KEY (tenant, receipt_id, rank)
);
