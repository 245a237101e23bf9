-- A table of its own, so that the runtime login can revoke a key but never bring one back.
CREATE TABLE IF NOT EXISTS key_revocations (
    key_id     uuid PRIMARY KEY REFERENCES api_keys (id),
    revoked_at timestamptz NOT NULL
);

-- All that the publication login may see.
CREATE TABLE IF NOT EXISTS published_projects (
    tenant  text NOT NULL,
    project text NOT NULL,
    PRIMARY KEY (tenant, project),
    FOREIGN KEY (tenant, project) REFERENCES projects (tenant, name)
);

-- A tenant with no row runs on the built-in rules, which are version 0. Versions
-- leave no gap, so nobody can slip another root in ahead of the real one.
CREATE TABLE IF NOT EXISTS rulebook_versions (
    tenant     text NOT NULL REFERENCES tenants (name),
    version    int8 NOT NULL CHECK (version >= 1),
    previous   int8 CHECK (previous IS NOT DISTINCT FROM NULLIF(version - 1, 0)),
    event_id   uuid NOT NULL,
    document   text NOT NULL, -- the rules, or in an activated version the signed proposal
    created_at timestamptz NOT NULL,
    CONSTRAINT rulebook_versions_pkey PRIMARY KEY (tenant, version),
    FOREIGN KEY (tenant, previous) REFERENCES rulebook_versions (tenant, version)
);

-- The versions that a ceremony made. Only the ceremony login can add one.
CREATE TABLE IF NOT EXISTS rulebook_activations (
    tenant   text NOT NULL,
    version  int8 NOT NULL,
    event_id uuid NOT NULL,
    PRIMARY KEY (tenant, version),
    FOREIGN KEY (tenant, version) REFERENCES rulebook_versions (tenant, version)
);
