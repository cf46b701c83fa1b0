-- When follow-up ends: at the extract's end. Without `as_of`, an extract with nothing of the index kind open was
-- probably cut by discharge, and lacks returns still in hospital, so follow-up ends a long stay earlier.
-- It also ends before any stays that await the codes which say whether they were planned.
-- Shifted dates have no common end, and their follow-up counts as complete.
WITH shortened AS (
    SELECT
        if(
            $as_of IS NOT NULL OR count(ended_at) < count(*),
            $extract_ends_at::TIMESTAMPTZ,
            hours_after($extract_ends_at::TIMESTAMPTZ, -coalesce(quantile_cont(hours_between(started_at, ended_at), 0.99), 0))
        ) AS ends_at
    FROM encounters
    WHERE kind = $kind AND started_at <= $extract_ends_at::TIMESTAMPTZ
)

SELECT
    least(shortened.ends_at, $coded_until::TIMESTAMPTZ) AS ends_at,
    coalesce($coded_until::TIMESTAMPTZ < shortened.ends_at, false) AS awaits_codes
FROM shortened
