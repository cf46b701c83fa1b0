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
)

SELECT
    episode.encounter_id,
    code,
    hours_between(max(known), any_value(predicted_at)) <= 730 * 24 AS is_recent,
    -- Only the episode's own records, not a clinic visit during it or a stay booked for later.
    max(known) FILTER (
        rank = 1 AND timed.kind = episode.kind AND timed.started_at BETWEEN episode.started_at AND episode.predicted_at
    ) AS principal_at
FROM timed
JOIN index_episodes AS episode ON timed.patient_id = episode.patient_id AND timed.known <= episode.predicted_at
GROUP BY episode.encounter_id, code
