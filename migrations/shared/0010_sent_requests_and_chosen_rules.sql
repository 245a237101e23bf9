-- The digest of a request as it was sent, which no change to a default can alter.
-- request_sha256 is of the request with its defaults filled in. NULL marks a row of format 1.
ALTER TABLE idempotency_keys ADD COLUMN IF NOT EXISTS sent_sha256 bytea;

-- The rules that an admin has set, as opposed to the defaults that document also
-- spells out. It is NULL in signed versions and in rows of format 1.
ALTER TABLE rulebook_versions ADD COLUMN IF NOT EXISTS chosen text;
