-- The feed hears only that an event exists, and reads the rest under its own grants.
CREATE PUBLICATION fleetline_outbox FOR TABLE outbox (id) WITH (publish = 'insert');

-- Truncating an emptied queue takes a lock that would pause every writer.
ALTER TABLE outbox_pending SET (vacuum_truncate = false);
