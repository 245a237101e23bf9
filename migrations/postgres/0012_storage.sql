-- A commit writes three documents of 2 to 3 KB, just enough to set off compression,
-- which was the database's largest single cost. Rows that fit a page are now left as they are.
ALTER TABLE route_versions SET (toast_tuple_target = 8160);
ALTER TABLE receipts SET (toast_tuple_target = 8160);
ALTER TABLE idempotency_keys SET (toast_tuple_target = 8160);
