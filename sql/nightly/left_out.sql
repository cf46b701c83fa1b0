-- One row per row of `open_windows` whose patient nobody should call at `$scored_at`, with the reason.
WITH later_records AS (
    SELECT
        listed.encounter_id,
        later.kind,
        later.started_at,
        later.disposition,
        -- An end that lies ahead is only expected.
        later.ended_at > $scored_at::TIMESTAMPTZ AS ends_later,
        later.ended_at IS NULL OR ends_later OR later.disposition IS NOT DISTINCT FROM 'still_a_patient' AS is_open
    FROM open_windows AS listed
    JOIN encounters AS later ON later.patient_id = listed.patient_id AND later.started_at >= listed.started_at
    WHERE later.started_at <= hours_after($scored_at::TIMESTAMPTZ, 24)
),

since AS (
    SELECT
        encounter_id,
        -- An open record is one that was never closed if a later one has ended, or if it is a visit days old.
        max(started_at) FILTER (
            is_open AND (kind = 'inpatient' OR (
                kind IN ('emergency', 'observation') AND (ends_later OR hours_between(started_at, $scored_at::TIMESTAMPTZ) <= 72)
            ))
        ) > coalesce(max(started_at) FILTER (NOT is_open AND kind = $kind), '-infinity') AS is_in_hospital,
        bool_or(disposition = 'died') AS has_died,
        bool_or(disposition = 'hospice') AS went_to_hospice
    FROM later_records
    GROUP BY encounter_id
),

-- A stay that is exported with its expected discharge is rejected, for a time in the future.
in_doubt AS (
    SELECT listed.encounter_id
    FROM open_windows AS listed
    JOIN doubtful_encounters AS doubtful USING (patient_id)
    WHERE coalesce(doubtful.kind IN ('inpatient', 'observation', 'emergency'), true)
        AND coalesce(doubtful.started_at, doubtful.ended_at)
            BETWEEN listed.discharged_at AND hours_after($scored_at::TIMESTAMPTZ, 24)
)

SELECT
    encounter_id,
    CASE
        WHEN death_at IS NOT NULL OR has_died THEN 'died'
        WHEN is_in_hospital OR discharged_at > $scored_at::TIMESTAMPTZ THEN 'in hospital now'
        WHEN went_to_hospice THEN 'went to hospice'
        WHEN encounter_id IN (FROM in_doubt) THEN 'with a later encounter that was rejected'
    END AS reason
FROM open_windows
JOIN patients USING (patient_id)
LEFT JOIN since USING (encounter_id)
WHERE reason IS NOT NULL
