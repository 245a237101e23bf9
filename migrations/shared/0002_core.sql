-- A tenant is one trust root and one sky.
CREATE TABLE IF NOT EXISTS tenants (
    name       text PRIMARY KEY,
    created_at timestamptz NOT NULL
);

CREATE TABLE IF NOT EXISTS projects (
    tenant     text NOT NULL REFERENCES tenants (name),
    name       text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, name)
);

CREATE TABLE IF NOT EXISTS api_keys (
    id            uuid PRIMARY KEY,
    secret_sha256 bytea NOT NULL UNIQUE,
    tenant        text NOT NULL,
    project       text NOT NULL,
    agent         text NOT NULL,
    roles         text[] NOT NULL,
    created_at    timestamptz NOT NULL,
    expires_at    timestamptz,
    FOREIGN KEY (tenant, project) REFERENCES projects (tenant, name)
);

-- A row is written by the transaction that it answers for, so none is ever pending.
CREATE TABLE IF NOT EXISTS idempotency_keys (
    tenant         text NOT NULL,
    key            text NOT NULL,
    request_sha256 bytea NOT NULL,
    call_id        uuid NOT NULL,
    reply          text NOT NULL,
    CONSTRAINT idempotency_keys_pkey PRIMARY KEY (tenant, key)
);

-- JSON that is hashed is kept as text, byte for byte.
CREATE TABLE IF NOT EXISTS outbox (
    id             uuid PRIMARY KEY,
    tenant         text NOT NULL,
    project        text NOT NULL,
    agent          text NOT NULL,
    audience       text NOT NULL CHECK (audience IN ('agent', 'project', 'tenant')),
    type           text NOT NULL,
    subject_id     text NOT NULL,
    occurred_at    timestamptz NOT NULL,
    facts          text NOT NULL,
    row_hashes     text NOT NULL -- the history rows that the event vouches for
);

-- The events that are not sealed yet. The consumer deletes a row as it seals the
-- event, so a rescan costs only as much as the backlog.
CREATE TABLE IF NOT EXISTS outbox_pending (
    event_id   uuid PRIMARY KEY,
    written_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE INDEX IF NOT EXISTS outbox_pending_by_age ON outbox_pending (written_at, event_id);

-- Every key that has ever signed, so that rotation leaves old signatures verifiable.
-- Each purpose has a table, so that a login can vouch only for its own kind of key.
CREATE TABLE IF NOT EXISTS receipt_keys (
    public_key bytea PRIMARY KEY CHECK (length(public_key) = 32),
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE IF NOT EXISTS checkpoint_keys (
    public_key bytea PRIMARY KEY CHECK (length(public_key) = 32),
    created_at timestamptz NOT NULL DEFAULT now()
);

-- Receipt keys that have leaked, by their id in the key set.
CREATE TABLE IF NOT EXISTS revoked_receipt_keys (
    id         text PRIMARY KEY,
    revoked_at timestamptz NOT NULL DEFAULT now()
);
