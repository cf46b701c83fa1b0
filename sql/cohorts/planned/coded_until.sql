-- The first start of the stays that await their codes, or NULL if none do. Those are the stays from the day on
-- which coding falls below four fifths of its usual share, provided that one was uncoded in the last 45 days.
-- Codes that are missing after half a year will not come.
WITH stays AS (
    SELECT
        started_at,
        started_at::DATE AS day,
        ended_at,
        encounter_id IN (SELECT encounter_id FROM principal_diagnoses) AS is_coded,
        $extract_ends_at::TIMESTAMPTZ::DATE AS last_day
    FROM encounters
    WHERE kind = 'inpatient' AND started_at <= $extract_ends_at::TIMESTAMPTZ AND disposition IS DISTINCT FROM 'still_a_patient'
),

days AS (
    SELECT
        day,
        min(started_at) AS first_start,
        count(*) * 0.8 * (SELECT avg(is_coded::INTEGER) FROM stays WHERE ended_at IS NOT NULL) - count(*) FILTER (is_coded) AS shortfall,
        bool_or(NOT is_coded AND coalesce(ended_at::DATE, day) >= last_day - 45) AS is_awaited
    FROM stays
    WHERE day >= last_day - 180
    GROUP BY day
),

from_each_day AS (
    SELECT day, first_start, sum(shortfall) OVER later AS shortfall, bool_or(is_awaited) OVER later AS is_awaited
    FROM days
    WINDOW later AS (ORDER BY day DESC)
)

SELECT strftime(arg_max(first_start, (shortfall, day)), '%Y-%m-%dT%H:%M:%S%z')
FROM from_each_day
WHERE shortfall > 0 AND is_awaited
