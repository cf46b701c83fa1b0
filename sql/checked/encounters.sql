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

-- A date without a time may stand for any hour of it.
spans AS (
    SELECT
        *,
        if(has_times, started_at, end_of_day(started_at::DATE)) AS started_by,
        if(has_times, ended_at, end_of_day(ended_at::DATE)) AS ended_by
    FROM seen
),

-- Dispositions are derived only for a source that has none at all.
derived AS (
    SELECT
        visit.encounter_id,
        CASE
            WHEN patients.death_at <= visit.ended_by THEN 'died'
            WHEN visit.kind = 'emergency' AND EXISTS (
                FROM spans AS stay
                WHERE stay.patient_id = visit.patient_id
                    AND stay.kind IN ('inpatient', 'observation')
                    AND stay.started_by >= visit.started_at
                    AND stay.started_at <= visit.ended_by
            ) THEN 'admitted'
            ELSE 'home'
        END AS derived_disposition
    FROM spans AS visit
    JOIN patients USING (patient_id)
    WHERE (SELECT count(disposition) = 0 FROM staged_encounters)
)

SELECT seen.* REPLACE (if(ended_at IS NULL, NULL, coalesce(disposition, derived_disposition)) AS disposition)
FROM seen
LEFT JOIN derived USING (encounter_id)
