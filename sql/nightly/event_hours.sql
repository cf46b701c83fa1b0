-- One row per event in a whole window: the hours from leaving to it. A window that is still open would add only early ones.
SELECT hours_between(predicted_at, outcome_at) AS hours
FROM {{ cohort }}
WHERE label = 1 AND outcome_at IS NOT NULL
ORDER BY hours
