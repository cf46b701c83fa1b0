-- One row per episode of a cohort, with the time in which a call could prevent its outcome.
SELECT
    encounter_id AS episode,
    encounter_id,
    any_value(patient_id) AS patient_id,
    min(predicted_at) AS discharged_at,
    least(min(outcome_at), hours_after(min(predicted_at), $window_hours::INTEGER)) AS closes_at
FROM {{ cohort }}
GROUP BY encounter_id
