-- The prefix gives each project a tree of its own. A query must fix every prefix column with =.
CREATE VECTOR INDEX IF NOT EXISTS search_claim_vectors_by_embedding
    ON search_claim_vectors (tenant, project, model, embedding vector_cosine_ops);

-- A changefeed needs no publication. Scans of a queue step over its deleted rows
-- until they are collected, so these are kept for minutes rather than hours.
ALTER TABLE outbox_pending CONFIGURE ZONE USING gc.ttlseconds = 600;
ALTER TABLE archive_pending CONFIGURE ZONE USING gc.ttlseconds = 600;
