-- The rows of the mornings' cohort.
SELECT encounter_id, point.patient_id, predicted_at, label, outcome_encounter_id, outcome_at
FROM points AS point
JOIN asked USING (encounter_id)
