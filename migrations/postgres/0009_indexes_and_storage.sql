CREATE INDEX IF NOT EXISTS search_claim_vectors_by_embedding
    ON search_claim_vectors USING hnsw (embedding vector_cosine_ops);

-- A vector is just large enough to be moved out of its row, which would double the reads of a scan.
ALTER TABLE search_claim_vectors ALTER COLUMN embedding SET STORAGE PLAIN;

-- A search may read a few hundred of these, so a long text should leave the row before they do.
ALTER TABLE chunks ALTER COLUMN packed_vector SET STORAGE MAIN;
ALTER TABLE search_claims ALTER COLUMN packed_vector SET STORAGE MAIN;

-- These are packed already, and trying to compress them only costs time.
ALTER TABLE search_segments ALTER COLUMN entries SET STORAGE EXTERNAL;
ALTER TABLE search_blocks ALTER COLUMN postings SET STORAGE EXTERNAL;

-- The feed hears only that an event exists, and reads the rest under its own grants.
CREATE PUBLICATION fleetline_outbox FOR TABLE outbox (id) WITH (publish = 'insert');

-- Truncating an emptied queue takes a lock that would pause every writer.
ALTER TABLE outbox_pending SET (vacuum_truncate = false);

-- A commit writes three documents of 2 to 3 KB, just enough to set off compression,
-- which would be the database's largest single cost. So rows that fit a page are left as they are.
ALTER TABLE route_versions SET (toast_tuple_target = 8160);
ALTER TABLE receipts SET (toast_tuple_target = 8160);
ALTER TABLE idempotency_keys SET (toast_tuple_target = 8160);
