-- Three checks each allow one more value. The two engines name an unnamed check differently.

-- A command may warn a vehicle that something now bars its route.
ALTER TABLE commands DROP CONSTRAINT IF EXISTS commands_kind_check;
ALTER TABLE commands DROP CONSTRAINT IF EXISTS check_kind;
ALTER TABLE commands ADD CONSTRAINT commands_kind_check CHECK (kind IN ('move', 'revoke', 'warn'));

-- A booking may give way to an emergency.
ALTER TABLE routes DROP CONSTRAINT IF EXISTS routes_state_check;
ALTER TABLE routes DROP CONSTRAINT IF EXISTS check_state;
ALTER TABLE routes ADD CONSTRAINT routes_state_check
    CHECK (state IN ('planned', 'committed', 'active', 'completed', 'cancelled', 'expired', 'preempted'));

-- A site lets one operator's vehicles fly closer to each other.
ALTER TABLE structure_versions DROP CONSTRAINT IF EXISTS structure_versions_kind_check;
ALTER TABLE structure_versions DROP CONSTRAINT IF EXISTS check_kind;
ALTER TABLE structure_versions ADD CONSTRAINT structure_versions_kind_check CHECK (kind IN ('zone', 'corridor', 'site'));
