-- breaking: earlier versions search claims through tables that this one drops.

-- Claims are packed into segments, as chunks are. private_to is empty unless they are one agent's alone.
ALTER TABLE search_segments ADD COLUMN IF NOT EXISTS of_claims bool NOT NULL DEFAULT false;
ALTER TABLE search_segments ADD COLUMN IF NOT EXISTS private_to text NOT NULL DEFAULT '';

-- A row for each change to a claim since it was last packed. Writers only insert, so they never meet here.
CREATE TABLE IF NOT EXISTS search_claim_changes (
    tenant   text NOT NULL,
    project  text NOT NULL,
    claim_id int8 NOT NULL,
    change   int8 NOT NULL, -- random
    erased   bool NOT NULL,
    PRIMARY KEY (tenant, project, claim_id, change)
);

-- The view is made again after every migration.
DROP VIEW IF EXISTS published.search_claims;
DROP VIEW IF EXISTS published.search_claim_postings;
DROP VIEW IF EXISTS published.search_claim_vectors;
DROP TABLE IF EXISTS search_claim_postings;
DROP TABLE IF EXISTS search_claim_vectors;
DROP INDEX IF EXISTS search_claim_vectors_by_embedding;
ALTER TABLE search_claims DROP COLUMN IF EXISTS terms;
ALTER TABLE search_claims DROP COLUMN IF EXISTS length;
ALTER TABLE search_claims DROP COLUMN IF EXISTS metadata;

-- A claim's terms are worked out from its text and its keywords whenever it is packed.
ALTER TABLE search_claims ADD COLUMN IF NOT EXISTS keywords text NOT NULL DEFAULT '';
ALTER TABLE search_claims ADD COLUMN IF NOT EXISTS kind text NOT NULL DEFAULT '';
ALTER TABLE search_claims ADD COLUMN IF NOT EXISTS claim_key text NOT NULL DEFAULT '';
-- The vector by which claims are compared with each other. Where it is null, packed_vector stands for it.
ALTER TABLE search_claims ADD COLUMN IF NOT EXISTS query_vector bytea;
-- The same from the model's comparer, if it has one.
ALTER TABLE search_claims ADD COLUMN IF NOT EXISTS comparer_vector bytea;

UPDATE search_claims SET kind = k.kind, claim_key = k.claim_key,
    keywords = k.subject || ' ' || k.predicate || ' ' || replace(COALESCE(x.value, ''), '\n', ' ')
FROM claims k, claim_contents x
WHERE search_claims.kind = '' AND (k.id, k.tenant, k.project) = (search_claims.claim_id, search_claims.tenant, search_claims.project)
    AND (x.claim_id, x.tenant, x.project) = (k.id, k.tenant, k.project);

INSERT INTO search_claim_changes (tenant, project, claim_id, change, erased)
SELECT tenant, project, claim_id, 1, false FROM search_claims
ON CONFLICT (tenant, project, claim_id, change) DO NOTHING;

-- A claim is pending while its model is not its project's. Every row meets the condition.
-- Only the search for pending claims states it, so nothing else uses this index.
CREATE INDEX IF NOT EXISTS search_claims_by_model ON search_claims (tenant, project, model) WHERE sha256 <> '';
