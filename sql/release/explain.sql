-- One episode's rows in a cohort, with the chosen model's risk at the time of prediction.
WITH own_rows AS (
    FROM {{ cohort }} WHERE encounter_id = $episode
    UNION ALL BY NAME (SELECT 0 AS window_days LIMIT 0)
)

SELECT
    own_rows.window_days,
    own_rows.label,
    outcome_encounter_id,
    strftime(outcome_at, '%Y-%m-%d %H:%M') AS outcome_at,
    risk,
    predictions.split
FROM own_rows
LEFT JOIN results.predictions
    ON study = $study AND is_chosen AND predictions.encounter_id = $episode
    AND predictions.window_days IS NOT DISTINCT FROM own_rows.window_days
    AND coalesce(checkpoint_days, 0) = 0
ORDER BY own_rows.window_days
