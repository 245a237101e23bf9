-- Claim writers read this row and only a change of model updates it, so it is never hot.
CREATE TABLE IF NOT EXISTS search_models (
    tenant         text NOT NULL,
    project        text NOT NULL,
    model          text NOT NULL,
    previous_model text NOT NULL, -- empty unless the project is being moved
    PRIMARY KEY (tenant, project)
);

-- Whoever changes a project's chunks updates this row first. Claim writers never touch it.
CREATE TABLE IF NOT EXISTS search_locks (
    tenant  text NOT NULL,
    project text NOT NULL,
    edits   int8 NOT NULL,
    PRIMARY KEY (tenant, project)
);

-- The two keys share no prefix, so that a lookup by number has only one index to choose from.
CREATE TABLE IF NOT EXISTS chunks (
    tenant           text NOT NULL,
    project          text NOT NULL,
    doc              int8 NOT NULL, -- the number that segments know it by
    packed_vector    bytea,         -- a byte per dimension, from its segment's model
    chunk_id         text NOT NULL,
    source_config_id text NOT NULL,
    source           text NOT NULL,
    source_id        text NOT NULL,
    chunk_index      int8 NOT NULL,
    sha256           text NOT NULL,
    fingerprint      bytea NOT NULL, -- of text and metadata together
    agent            text NOT NULL,
    metadata         text NOT NULL,
    text             text NOT NULL,
    PRIMARY KEY (tenant, project, doc),
    CONSTRAINT chunks_by_id UNIQUE (chunk_id, tenant, project)
);

-- The dense lane's index of chunks: entries holds a one-bit sketch of each vector.
CREATE TABLE IF NOT EXISTS search_segments (
    tenant        text NOT NULL,
    project       text NOT NULL,
    id            int8 NOT NULL, -- random, and so unique across projects
    revision      int8 NOT NULL,
    model         text NOT NULL,
    first_doc     int8 NOT NULL,
    last_doc      int8 NOT NULL,
    entry_count   int8 NOT NULL,
    live_count    int8 NOT NULL,
    posting_count int8 NOT NULL,
    block_count   int8 NOT NULL,
    entries       bytea NOT NULL,
    PRIMARY KEY (tenant, project, id)
);

-- The lexical lane's index of chunks. A term's block is its hash modulo the segment's block_count.
CREATE TABLE IF NOT EXISTS search_blocks (
    segment_id int8 NOT NULL,
    block      int8 NOT NULL,
    tenant     text NOT NULL,
    project    text NOT NULL,
    postings   bytea NOT NULL,
    PRIMARY KEY (segment_id, block)
);

CREATE TABLE IF NOT EXISTS search_claims (
    tenant        text NOT NULL,
    project       text NOT NULL,
    claim_id      int8 NOT NULL,
    length        int8 NOT NULL,
    recorded_at   timestamptz NOT NULL,
    valid_to      timestamptz,
    private_to    text,
    agent         text NOT NULL,
    model         text NOT NULL,
    packed_vector bytea,
    sha256        text NOT NULL,
    metadata      text NOT NULL,
    text          text NOT NULL,
    terms         int8[] NOT NULL, -- the keys of its postings, for erasing them
    PRIMARY KEY (tenant, project, claim_id)
);

-- Hiding is an insert, because an update would read index pages that other claims are being added to.
CREATE TABLE IF NOT EXISTS search_hidden_claims (
    tenant    text NOT NULL,
    project   text NOT NULL,
    claim_id  int8 NOT NULL,
    hidden_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, project, claim_id)
);

CREATE TABLE IF NOT EXISTS search_claim_postings (
    tenant      text NOT NULL,
    project     text NOT NULL,
    term        int8 NOT NULL,
    claim_id    int8 NOT NULL,
    occurrences int8 NOT NULL,
    PRIMARY KEY (tenant, project, term, claim_id)
);

CREATE TABLE IF NOT EXISTS search_claim_vectors (
    tenant    text NOT NULL,
    project   text NOT NULL,
    claim_id  int8 NOT NULL,
    model     text NOT NULL,
    embedding vector(512) NOT NULL,
    PRIMARY KEY (tenant, project, claim_id)
);
