-- breaking: an earlier version would not lock a key's other spellings, and cannot read a dispute.

-- Names as they are matched: without articles, and without separators except between digits.
-- memory.MatchName does the same in Go.
ALTER TABLE claims ADD COLUMN IF NOT EXISTS match_subject text GENERATED ALWAYS AS (
    regexp_replace(regexp_replace(regexp_replace(
        replace(replace(subject, '_', '-'), '-the-', '-'),
        '(^|::)(the|an?)-+([^:-])', '\1\3', 'g'), '([^0-9.:-])[.-]+', '\1', 'g'), '([0-9])[.-]+([^0-9.-]|$)', '\1\2', 'g')) STORED;
ALTER TABLE claims ADD COLUMN IF NOT EXISTS match_predicate text GENERATED ALWAYS AS (
    regexp_replace(regexp_replace(regexp_replace(
        replace(replace(predicate, '_', '-'), '-the-', '-'),
        '(^|::)(the|an?)-+([^:-])', '\1\3', 'g'), '([^0-9.:-])[.-]+', '\1', 'g'), '([0-9])[.-]+([^0-9.-]|$)', '\1\2', 'g')) STORED;
ALTER TABLE claim_states ADD COLUMN IF NOT EXISTS match_key text GENERATED ALWAYS AS (
    regexp_replace(regexp_replace(regexp_replace(
        replace(replace(claim_key, '_', '-'), '-the-', '-'),
        '(^|::)(the|an?)-+([^:-])', '\1\3', 'g'), '([^0-9.:-])[.-]+', '\1', 'g'), '([0-9])[.-]+([^0-9.-]|$)', '\1\2', 'g')) STORED;
ALTER TABLE conflicts ADD COLUMN IF NOT EXISTS match_subject text GENERATED ALWAYS AS (
    regexp_replace(regexp_replace(regexp_replace(
        replace(replace(subject, '_', '-'), '-the-', '-'),
        '(^|::)(the|an?)-+([^:-])', '\1\3', 'g'), '([^0-9.:-])[.-]+', '\1', 'g'), '([0-9])[.-]+([^0-9.-]|$)', '\1\2', 'g')) STORED;
ALTER TABLE conflicts ADD COLUMN IF NOT EXISTS match_key text GENERATED ALWAYS AS (
    regexp_replace(regexp_replace(regexp_replace(
        replace(replace(claim_key, '_', '-'), '-the-', '-'),
        '(^|::)(the|an?)-+([^:-])', '\1\3', 'g'), '([^0-9.:-])[.-]+', '\1', 'g'), '([0-9])[.-]+([^0-9.-]|$)', '\1\2', 'g')) STORED;

CREATE INDEX IF NOT EXISTS claims_by_match_subject ON claims (match_subject, tenant, project);
CREATE INDEX IF NOT EXISTS claim_states_current_by_match_key
    ON claim_states (match_key, tenant, project) WHERE state IN ('active', 'disputed');
CREATE INDEX IF NOT EXISTS conflicts_by_match_key ON conflicts (match_key, tenant, project);

-- Writers to any spelling of a key meet at the row of its match name. Without a consensus, the next one compares them all.
INSERT INTO claim_keys (tenant, project, claim_key, subject, predicate, by_subject, by_predicate)
    SELECT tenant, project, match_subject || '::' || match_predicate, min(match_subject), min(match_predicate), '', ''
    FROM claims WHERE claim_key <> '' GROUP BY 1, 2, 3
    ON CONFLICT (tenant, project, claim_key) DO UPDATE SET consensus = NULL;

-- Equal for texts that differ only in case, spacing or a final stop. It goes with its row when a claim is forgotten.
ALTER TABLE claim_contents ADD COLUMN IF NOT EXISTS text_digest text GENERATED ALWAYS AS (
    md5(rtrim(regexp_replace(lower(text), '\s+', ' ', 'g'), '.! '))) STORED;
CREATE INDEX IF NOT EXISTS claim_contents_by_text ON claim_contents (text_digest, tenant, project);

-- Every row meets the condition. Only the list of recent changes states it, so nothing else uses this index.
CREATE INDEX IF NOT EXISTS claim_states_by_change ON claim_states (tenant, project, changed_at) WHERE revision > 0;
