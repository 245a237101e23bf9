CREATE INDEX IF NOT EXISTS search_claim_vectors_by_embedding
    ON search_claim_vectors USING hnsw (embedding vector_cosine_ops);

-- A vector is just large enough to be moved out of its row, which would double the reads of a scan.
ALTER TABLE search_claim_vectors ALTER COLUMN embedding SET STORAGE PLAIN;

-- Every search reads a few hundred of these, so a long text should leave the row before they do.
ALTER TABLE chunks ALTER COLUMN packed_vector SET STORAGE MAIN;
ALTER TABLE search_claims ALTER COLUMN packed_vector SET STORAGE MAIN;

-- These are packed already, and trying to compress them only costs time.
ALTER TABLE search_segments ALTER COLUMN entries SET STORAGE EXTERNAL;
ALTER TABLE search_blocks ALTER COLUMN postings SET STORAGE EXTERNAL;
