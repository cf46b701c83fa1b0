-- The wider population's rows that a model may learn from: none of the cohort's, and none of a held-out patient's.
SELECT *
FROM ({{ rows }})
ANTI JOIN {{ cohort }} USING (encounter_id)
WHERE split = 'train'
