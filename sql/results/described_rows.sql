-- The rows that a report describes: those with a known outcome, in the headline window, at its first checkpoint.
SELECT encounter_id, patient_id, predicted_at, split, label
FROM model_rows
WHERE label IS NOT NULL AND window_days IS NOT DISTINCT FROM $headline_window AND coalesce(checkpoint_days, 0) = 0
ORDER BY encounter_id
