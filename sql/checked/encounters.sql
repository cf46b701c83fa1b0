-- The encounters as of the extract's end. One that ends later is open, and an open one has no disposition.
WITH clocks AS (
    SELECT kind, NOT bool_and(is_midnight(started_at) AND (ended_at IS NULL OR is_midnight(ended_at))) AS has_times
    FROM staged_encounters
    GROUP BY kind
),

seen AS (
    SELECT
        * REPLACE (
            coalesce(planned, false) AS planned,
            -- Where there are only dates, the midnight that ends the extract stands for the day after it.
            if(ended_at > $as_of OR (ended_at = $as_of AND NOT has_times), NULL, ended_at) AS ended_at
        )
    FROM staged_encounters
    JOIN clocks USING (kind)
    WHERE $as_of IS NULL OR started_at < $as_of OR (started_at = $as_of AND has_times)
),

-- Dispositions are derived only for a source that has none at all.
derived AS (
    SELECT
        seen.encounter_id,
        CASE
            WHEN patients.death_at::DATE <= seen.ended_at::DATE THEN 'died'
            WHEN seen.kind = 'emergency' AND EXISTS (
                FROM seen AS stay
                WHERE stay.patient_id = seen.patient_id
                    AND stay.kind IN ('inpatient', 'observation')
                    AND stay.started_at BETWEEN seen.started_at AND seen.ended_at
            ) THEN 'admitted'
            ELSE 'home'
        END AS derived_disposition
    FROM seen
    JOIN patients USING (patient_id)
    WHERE (SELECT count(disposition) = 0 FROM staged_encounters)
)

SELECT seen.* REPLACE (if(ended_at IS NULL, NULL, coalesce(disposition, derived_disposition)) AS disposition)
FROM seen
LEFT JOIN derived USING (encounter_id)
