-- The events up to this position were served with their position for a cursor, and an event never changes.
ALTER TABLE ledger_heads ADD COLUMN IF NOT EXISTS plain_cursors int8 NOT NULL DEFAULT 0;

UPDATE ledger_heads SET plain_cursors = size WHERE plain_cursors = 0;
