-- This step tunes how PostgreSQL stores rows. CockroachDB has nothing to set.
SELECT 1;
