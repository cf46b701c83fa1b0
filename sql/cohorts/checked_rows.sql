-- A cohort's rows, with what its suite cannot work out for itself.
WITH with_windows AS (
    FROM {{ cohort }} UNION ALL BY NAME (SELECT 0 AS window_days LIMIT 0)
)

SELECT
    *,
    count(*) OVER (PARTITION BY encounter_id, window_days) AS copies,
    min(split) OVER same_patient <> max(split) OVER same_patient AS is_on_both_sides,
    coalesce(outcome_at < predicted_at, false) AS has_early_outcome
FROM with_windows
WINDOW same_patient AS (PARTITION BY patient_id)
