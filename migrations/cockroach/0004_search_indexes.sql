-- The prefix gives each project a tree of its own. A query must fix every prefix column with =.
CREATE VECTOR INDEX IF NOT EXISTS search_claim_vectors_by_embedding
    ON search_claim_vectors (tenant, project, model, embedding vector_cosine_ops);
