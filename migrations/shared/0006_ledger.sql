-- One row for each sealed event. Positions start at 1 in each tenant and have no gaps.
CREATE TABLE IF NOT EXISTS ledger_entries (
    tenant                text NOT NULL,
    position              int8 NOT NULL,
    event_id              uuid NOT NULL UNIQUE,
    for_project           text NOT NULL, -- empty if the whole tenant may read the event
    for_agent             text NOT NULL, -- empty unless one agent alone may
    committed_at          timestamptz NOT NULL,
    commit_time_estimated boolean NOT NULL,
    hashes                bytea NOT NULL, -- the leaf, then each subtree that it completes
    PRIMARY KEY (tenant, position)
);

CREATE INDEX IF NOT EXISTS ledger_entries_by_reader ON ledger_entries (tenant, for_project, for_agent, position);

CREATE TABLE IF NOT EXISTS ledger_checkpoints (
    tenant text NOT NULL,
    size   int8 NOT NULL,
    token  text NOT NULL,
    PRIMARY KEY (tenant, size)
);

-- Where each tenant's log ends, and all that is needed to extend it.
CREATE TABLE IF NOT EXISTS ledger_heads (
    tenant        text PRIMARY KEY,
    size          int8 NOT NULL,
    peaks         bytea NOT NULL,
    archived_size int8 NOT NULL DEFAULT 0 -- of the newest checkpoint in the archive
);

-- The one row that consumers compete for.
CREATE TABLE IF NOT EXISTS feed_lease (
    id           int8 PRIMARY KEY CHECK (id = 1),
    holder       text NOT NULL DEFAULT '',
    fence        int8 NOT NULL DEFAULT 0,
    heartbeat_at timestamptz, -- null while nobody holds the lease
    resume_from  text NOT NULL DEFAULT '', -- empty if the next session must rescan
    mode         text NOT NULL DEFAULT '',
    notice       text NOT NULL DEFAULT ''
);

INSERT INTO feed_lease (id) VALUES (1) ON CONFLICT (id) DO NOTHING;

CREATE TABLE IF NOT EXISTS archive_pending (
    receipt_id text PRIMARY KEY,
    tenant     text NOT NULL,
    queued_at  timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX IF NOT EXISTS archive_pending_by_due_time ON archive_pending (due_at);

CREATE TABLE IF NOT EXISTS archived_objects (
    name        text PRIMARY KEY,
    tenant      text NOT NULL,
    sha256      text NOT NULL,
    archived_at timestamptz NOT NULL DEFAULT now()
);

-- The WebSocket clients that API Gateway holds. A server that holds its own needs no rows here.
CREATE TABLE IF NOT EXISTS sockets (
    id         text PRIMARY KEY,
    tenant     text NOT NULL,
    project    text NOT NULL,
    agent      text NOT NULL,
    key_id     uuid, -- null for an OIDC token, which cannot be revoked
    expires_at timestamptz NOT NULL,
    since      text -- null until the client subscribes, and then the cursor that it has reached
);
