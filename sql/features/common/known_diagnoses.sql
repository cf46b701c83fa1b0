-- One row per index episode and code that was known at the time of prediction.
WITH timed AS (
    SELECT
        patient_id,
        system || ':' || code AS code,
        rank,
        closings.kind,
        closings.started_at,
        known_at(recorded_at, closed_at) AS known
    FROM diagnoses
    SEMI JOIN index_episodes USING (patient_id)
    LEFT JOIN closings USING (encounter_id, patient_id)
    WHERE system IN ('icd9', 'icd10', 'snomed')
),

-- The first and last time of a code in each two years tell whether it was known, and recent, at any moment.
spells AS (
    SELECT patient_id, code, min(known) AS first_known, max(known) AS last_known
    FROM timed
    GROUP BY patient_id, code, floor(day_key(known) / 730)
),

known_by_then AS (
    SELECT encounter_id, code, bool_or(hours_between(last_known, predicted_at) <= 730 * 24) AS is_recent
    FROM spells
    JOIN index_episodes AS episode ON spells.patient_id = episode.patient_id AND first_known <= predicted_at
    GROUP BY encounter_id, code
),

-- Only the episode's own records, not a clinic visit during it or a stay booked for later.
principal AS (
    SELECT encounter_id, code, max(known) AS principal_at
    FROM timed
    JOIN episode_days AS episode
        ON timed.patient_id = episode.patient_id AND timed.kind = episode.kind AND day_key(timed.started_at) = day_key
    WHERE rank = 1 AND known <= predicted_at AND timed.started_at BETWEEN episode.started_at AND predicted_at
    GROUP BY encounter_id, code
)

FROM known_by_then LEFT JOIN principal USING (encounter_id, code)
