-- The last change to each collection, so that a sync can tell whether another has come between its reading and its writing.
CREATE TABLE IF NOT EXISTS collection_changes (
    tenant           text NOT NULL,
    project          text NOT NULL,
    source_config_id text NOT NULL,
    edit             int8 NOT NULL, -- search_locks.edits at the time
    basis            text NOT NULL, -- empty unless a sync made it
    PRIMARY KEY (tenant, project, source_config_id)
);

-- Set on a deleted project whose flights remain.
ALTER TABLE projects ADD COLUMN IF NOT EXISTS deleted_at timestamptz;

-- Finds the deletion before which a name's events were another project's.
CREATE INDEX IF NOT EXISTS outbox_project_deletions ON outbox (tenant, subject_id) WHERE type = 'project.deleted';
