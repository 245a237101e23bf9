-- The WebSocket clients that API Gateway holds. A server that holds its own needs no rows here.
CREATE TABLE IF NOT EXISTS sockets (
    id         text PRIMARY KEY,
    tenant     text NOT NULL,
    project    text NOT NULL,
    agent      text NOT NULL,
    key_id     uuid, -- null for an OIDC token, which cannot be revoked
    expires_at timestamptz NOT NULL,
    since      text -- null until the client subscribes, and then the cursor that it has reached
);
