-- Only the demo tenant has rows here. The newest row holds.

CREATE TABLE IF NOT EXISTS demo_races (
    tenant   text NOT NULL REFERENCES tenants (name),
    event_id uuid NOT NULL,
    ran_at   timestamptz NOT NULL,
    race     text NOT NULL,
    PRIMARY KEY (tenant, ran_at, event_id)
);

-- A region with no row has a healthy broker.
CREATE TABLE IF NOT EXISTS demo_brokers (
    tenant     text NOT NULL REFERENCES tenants (name),
    event_id   uuid NOT NULL,
    region     text NOT NULL,
    state      text NOT NULL CHECK (state IN ('healthy', 'failed')),
    changed_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, region, changed_at, event_id)
);
