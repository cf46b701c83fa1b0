-- The encounters as of the extract's end. One that ends later is open, and an open one has no disposition.
-- A date without a time reads as midnight, so the midnight that ends the extract stands for the day after it.
WITH clocks AS (
    SELECT kind, NOT bool_and(is_midnight(started_at) AND (ended_at IS NULL OR is_midnight(ended_at))) AS has_times
    FROM staged_encounters
    GROUP BY kind
),

{% if has_forced_ends %}
-- OMOP requires an end, so a site gives each open stay the day of the export, and may not mark it.
export AS (
    SELECT max(coalesce(ended_at, started_at))::DATE AS last_day
    FROM staged_encounters
    WHERE planned IS NOT true
        AND (started_at <= $latest_at::TIMESTAMPTZ OR kind NOT IN ('emergency', 'inpatient', 'observation'))
),

{% endif %}
seen AS (
    SELECT
        * REPLACE (
            CASE
                WHEN ended_at > $as_of OR (ended_at = $as_of AND is_midnight(ended_at)) THEN NULL
                {% if has_forced_ends %}
                WHEN kind IN ('inpatient', 'observation', 'post_acute') AND disposition IS NULL
                    AND ended_at::DATE >= (SELECT last_day FROM export) THEN NULL
                {% endif %}
                ELSE ended_at
            END AS ended_at
        )
    FROM staged_encounters
    JOIN clocks USING (kind)
    WHERE $as_of IS NULL OR started_at < $as_of OR (started_at = $as_of AND NOT is_midnight(started_at))
)

SELECT
    * EXCLUDE (disposition) REPLACE (coalesce(planned, false) AS planned),
    if(ended_at IS NULL, NULL, disposition) AS recorded_disposition,
    is_midnight(started_at) AS is_start_a_date,
    -- Staging moves an end that is only the date of the start up to the start.
    coalesce(is_midnight(ended_at) OR ended_at = started_at, false) AS is_end_a_date
FROM seen
