-- When follow-up ends: at `as_of`, else at the latest start of the index kind, since extracts are cut by start.
-- If none is open, the extract was probably cut by discharge, and lacks returns still in hospital.
-- Shifted dates have no common end, and their follow-up counts as complete.
SELECT
    CASE
        WHEN $is_shifted THEN NULL
        WHEN $as_of IS NOT NULL THEN $as_of::TIMESTAMPTZ
        WHEN count(ended_at) < count(*) THEN max(started_at)
        ELSE hours_after(max(started_at), -quantile_cont(hours_between(started_at, ended_at), 0.99))
    END AS ends_at,
    coalesce(bool_or(has_times), true) AS has_times
FROM encounters
WHERE kind = $kind
