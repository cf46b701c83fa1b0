-- One row per patient whose latest episode has an open window and no event yet.
-- `left_out` says why nobody should call them. A row that starts over a day after the extract's end is a booking.
WITH latest AS (
    SELECT labelled.*, started_at, ended_at, disposition, death_at
    FROM labelled
    JOIN index_episodes USING (encounter_id)
    WHERE closes_at > $scored_at::TIMESTAMPTZ AND coalesce(window_days = $headline_window, true)
        AND started_at <= hours_after($scored_at::TIMESTAMPTZ, 24)
    QUALIFY row_number() OVER (PARTITION BY labelled.patient_id ORDER BY started_at DESC, ended_at DESC) = 1
),

since AS (
    SELECT
        latest.encounter_id,
        -- An open record is one that was never closed if a later one has ended, or if it is a visit days old.
        max(later.started_at) FILTER (
            is_open AND (later.kind = 'inpatient' OR (
                later.kind IN ('emergency', 'observation') AND hours_between(later.started_at, $scored_at::TIMESTAMPTZ) <= 72
            ))
        ) > max(later.started_at) FILTER (NOT is_open AND later.kind = $kind) AS is_in_hospital,
        bool_or(later.disposition = 'died') AS has_died,
        bool_or(later.disposition = 'hospice') AS went_to_hospice
    FROM latest
    JOIN (
        SELECT *, ended_at IS NULL OR disposition IS NOT DISTINCT FROM 'still_a_patient' AS is_open
        FROM encounters
        WHERE started_at <= hours_after($scored_at::TIMESTAMPTZ, 24)
    ) AS later ON later.patient_id = latest.patient_id AND later.started_at >= latest.started_at
    GROUP BY latest.encounter_id
),

-- A stay that is exported with its expected discharge is rejected, for a time in the future.
in_doubt AS (
    SELECT latest.encounter_id
    FROM latest
    JOIN doubtful_encounters AS doubtful USING (patient_id)
    WHERE coalesce(doubtful.kind IN ('inpatient', 'observation', 'emergency'), true)
        AND coalesce(doubtful.started_at, doubtful.ended_at) BETWEEN latest.ended_at AND hours_after($scored_at::TIMESTAMPTZ, 24)
)

SELECT
    latest.encounter_id,
    latest.patient_id,
    latest.window_days,
    latest.ended_at AS discharged_at,
    closes_at,
    round(hours_between($scored_at::TIMESTAMPTZ, closes_at) / 24, 1) AS days_left,
    episodes.site,
    latest.encounter_id IN (SELECT encounter_id FROM uncoded) AS is_provisional,
    map(
        $contact_columns::VARCHAR[],
        [{% for name in contact_columns %}patients.{{ name | identifier }}::VARCHAR, {% endfor %}]::VARCHAR[]
    ) AS contact,
    CASE
        WHEN latest.death_at IS NOT NULL OR has_died THEN 'died'
        WHEN is_in_hospital THEN 'in hospital now'
        WHEN went_to_hospice THEN 'went to hospice'
        WHEN latest.encounter_id IN (FROM in_doubt) THEN 'with a later encounter that was rejected'
    END AS left_out
FROM latest
JOIN since USING (encounter_id)
JOIN episodes USING (encounter_id)
JOIN patients ON patients.patient_id = latest.patient_id
-- A death that counts as the event still belongs among those left out.
WHERE outcome_encounter_id IS NULL
