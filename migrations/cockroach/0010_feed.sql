-- A changefeed needs no publication. Scans of a queue step over its deleted rows
-- until they are collected, so these are kept for minutes rather than hours.
ALTER TABLE outbox_pending CONFIGURE ZONE USING gc.ttlseconds = 600;
ALTER TABLE archive_pending CONFIGURE ZONE USING gc.ttlseconds = 600;
