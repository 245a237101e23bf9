-- A command may warn a vehicle that something now bars its route. The two engines name an unnamed check differently.
ALTER TABLE commands DROP CONSTRAINT IF EXISTS commands_kind_check;
ALTER TABLE commands DROP CONSTRAINT IF EXISTS check_kind;
ALTER TABLE commands ADD CONSTRAINT commands_kind_check CHECK (kind IN ('move', 'revoke', 'warn'));
