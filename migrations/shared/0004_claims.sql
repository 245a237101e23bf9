-- Most indexes here lead with an id or a key. Until a table has statistics, the planner takes a tenant
-- and project for one row, and would use any index that began with them to find a claim by its id.

-- What a claim is about, and who made it. Its row is never changed.
CREATE TABLE IF NOT EXISTS claims (
    tenant      text NOT NULL,
    project     text NOT NULL,
    id          int8 NOT NULL,
    event_id    uuid NOT NULL,
    kind        text NOT NULL,
    subject     text NOT NULL,
    predicate   text NOT NULL,
    claim_key   text NOT NULL, -- empty unless it has both a subject and a predicate
    polarity    int8 NOT NULL,
    many_valued bool NOT NULL,
    confidence  float8 NOT NULL,
    valid_from  timestamptz,
    valid_to    timestamptz,
    actor       text NOT NULL,
    private_to  text NOT NULL, -- empty if the whole project may see it
    created_at  timestamptz NOT NULL,
    CONSTRAINT claims_pkey PRIMARY KEY (id, tenant, project)
);

CREATE INDEX IF NOT EXISTS claims_by_subject ON claims (subject, tenant, project, predicate);
-- Every row meets the condition. Only lists state it, so nothing else uses this index.
CREATE INDEX IF NOT EXISTS claims_by_age ON claims (tenant, project, created_at, id) WHERE kind <> '';

-- What a claim says. Forgetting deletes the row, with the salt of its hash in the ledger.
CREATE TABLE IF NOT EXISTS claim_contents (
    tenant       text NOT NULL,
    project      text NOT NULL,
    claim_id     int8 NOT NULL,
    event_id     uuid NOT NULL,
    salt         text NOT NULL,
    value_digest bytea, -- null unless the detector compares the claim
    value        text,  -- JSON as text, so that numbers keep every digit
    text         text NOT NULL,
    support      text NOT NULL,
    PRIMARY KEY (claim_id, tenant, project)
);

-- Leads from a chunk to the claims that cite it.
CREATE TABLE IF NOT EXISTS claim_citations (
    tenant     text NOT NULL,
    project    text NOT NULL,
    claim_id   int8 NOT NULL,
    chunk_id   text NOT NULL,
    sha256     text NOT NULL,
    retired_at timestamptz, -- when the chunk with this hash was last replaced or removed
    PRIMARY KEY (claim_id, tenant, project, chunk_id)
);

CREATE INDEX IF NOT EXISTS claim_citations_by_chunk ON claim_citations (chunk_id, tenant, project);

-- Every revision of every claim. A relation is the revision that added it. An id of 0 is none.
CREATE TABLE IF NOT EXISTS claim_versions (
    tenant        text NOT NULL,
    project       text NOT NULL,
    claim_id      int8 NOT NULL,
    revision      int8 NOT NULL,
    event_id      uuid NOT NULL,
    type          text NOT NULL,
    state         text NOT NULL,
    actor         text NOT NULL,
    changed_at    timestamptz NOT NULL,
    conflict_id   int8 NOT NULL,
    supersedes    int8 NOT NULL,
    superseded_by int8 NOT NULL,
    relation      text NOT NULL,
    related_to    int8 NOT NULL,
    CONSTRAINT claim_versions_pkey PRIMARY KEY (claim_id, tenant, project, revision)
);

-- A reason may quote its claim, so it is forgotten along with it.
CREATE TABLE IF NOT EXISTS claim_reasons (
    tenant   text NOT NULL,
    project  text NOT NULL,
    claim_id int8 NOT NULL,
    revision int8 NOT NULL,
    event_id uuid NOT NULL,
    salt     text NOT NULL,
    reason   text NOT NULL,
    PRIMARY KEY (claim_id, tenant, project, revision)
);

-- Each claim's latest version.
CREATE TABLE IF NOT EXISTS claim_states (
    tenant        text NOT NULL,
    project       text NOT NULL,
    claim_id      int8 NOT NULL,
    claim_key     text NOT NULL,
    revision      int8 NOT NULL,
    state         text NOT NULL CHECK (state IN ('active', 'disputed', 'superseded', 'retracted', 'forgotten')),
    superseded_by int8 NOT NULL,
    changed_at    timestamptz NOT NULL,
    PRIMARY KEY (claim_id, tenant, project)
);

CREATE INDEX IF NOT EXISTS claim_states_current_by_key
    ON claim_states (claim_key, tenant, project) WHERE state IN ('active', 'disputed');

-- Every writer to a key writes its row here, so two of them cannot miss each other.
CREATE TABLE IF NOT EXISTS claim_keys (
    tenant       text NOT NULL,
    project      text NOT NULL,
    claim_key    text NOT NULL,
    subject      text NOT NULL,
    predicate    text NOT NULL,
    consensus    bytea, -- what every claim on the key has said so far, or null
    unjudged     bool NOT NULL DEFAULT false, -- an import has added to it and not yet finished
    by_subject   text NOT NULL, -- two spellings, under which near matches sort together
    by_predicate text NOT NULL,
    PRIMARY KEY (tenant, project, claim_key)
);

CREATE INDEX IF NOT EXISTS claim_keys_by_subject ON claim_keys (tenant, project, by_subject);
CREATE INDEX IF NOT EXISTS claim_keys_by_predicate ON claim_keys (tenant, project, by_predicate);

-- What a conflict is about, and the rules that judge it. Its row is never changed.
CREATE TABLE IF NOT EXISTS conflicts (
    tenant          text NOT NULL,
    project         text NOT NULL,
    id              int8 NOT NULL,
    event_id        uuid NOT NULL,
    claim_key       text NOT NULL,
    subject         text NOT NULL,
    predicates      text[] NOT NULL,
    detector        text NOT NULL,
    declared_values text NOT NULL,
    private_to      text NOT NULL,
    detected_at     timestamptz NOT NULL,
    CONSTRAINT conflicts_pkey PRIMARY KEY (tenant, project, id)
);

CREATE INDEX IF NOT EXISTS conflicts_by_key ON conflicts (claim_key, tenant, project);

CREATE TABLE IF NOT EXISTS conflict_versions (
    tenant           text NOT NULL,
    project          text NOT NULL,
    conflict_id      int8 NOT NULL,
    revision         int8 NOT NULL,
    event_id         uuid NOT NULL,
    type             text NOT NULL,
    state            text NOT NULL,
    actor            text NOT NULL,
    changed_at       timestamptz NOT NULL,
    rulebook_version int8 NOT NULL,
    resolution_kind  text NOT NULL,
    lapses_at        timestamptz, -- when expiry alone will have left no clash
    joined_ids       int8[] NOT NULL,
    left_ids         int8[] NOT NULL,
    CONSTRAINT conflict_versions_pkey PRIMARY KEY (tenant, project, conflict_id, revision)
);

-- Why a reviewer resolved a conflict. It may quote any member, so it is forgotten along with one.
CREATE TABLE IF NOT EXISTS conflict_reasons (
    tenant      text NOT NULL,
    project     text NOT NULL,
    conflict_id int8 NOT NULL,
    revision    int8 NOT NULL,
    event_id    uuid NOT NULL,
    salt        text NOT NULL,
    reason      text NOT NULL,
    PRIMARY KEY (conflict_id, tenant, project, revision)
);

-- Each conflict's latest version.
CREATE TABLE IF NOT EXISTS conflict_states (
    tenant      text NOT NULL,
    project     text NOT NULL,
    conflict_id int8 NOT NULL,
    revision    int8 NOT NULL,
    state       text NOT NULL CHECK (state IN ('open', 'resolved', 'dismissed')),
    changed_at  timestamptz NOT NULL,
    lapses_at   timestamptz,
    PRIMARY KEY (tenant, project, conflict_id)
);

-- A claim is a member from one revision up to, but not at, another.
CREATE TABLE IF NOT EXISTS conflict_members (
    tenant          text NOT NULL,
    project         text NOT NULL,
    conflict_id     int8 NOT NULL,
    claim_id        int8 NOT NULL,
    joined_revision int8 NOT NULL,
    left_revision   int8,
    PRIMARY KEY (conflict_id, tenant, project, claim_id, joined_revision)
);

CREATE INDEX IF NOT EXISTS conflict_members_by_claim ON conflict_members (claim_id, tenant, project);

-- Judging a conflict under new rules appends a successor, and leaves the old rows as they are.
CREATE TABLE IF NOT EXISTS conflict_successions (
    tenant       text NOT NULL,
    project      text NOT NULL,
    conflict_id  int8 NOT NULL,
    event_id     uuid NOT NULL,
    successor_id int8 NOT NULL,
    replaced_at  timestamptz NOT NULL,
    PRIMARY KEY (tenant, project, conflict_id)
);

CREATE INDEX IF NOT EXISTS conflict_successions_by_successor ON conflict_successions (successor_id, tenant, project);
