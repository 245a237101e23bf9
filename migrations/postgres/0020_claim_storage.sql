-- A write reads some dozens of these, so a long text should leave the row before they do.
ALTER TABLE search_claims ALTER COLUMN query_vector SET STORAGE MAIN, ALTER COLUMN comparer_vector SET STORAGE MAIN;

-- Truncating an emptied queue takes a lock that would pause every writer.
ALTER TABLE search_claim_changes SET (vacuum_truncate = false);
