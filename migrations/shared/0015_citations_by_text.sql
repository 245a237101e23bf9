-- A citation follows its text, so chunks and citations find each other by the text's hash.
CREATE INDEX IF NOT EXISTS claim_citations_by_text ON claim_citations (sha256, tenant, project);
DROP INDEX IF EXISTS claim_citations_by_chunk;
