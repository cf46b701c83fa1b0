-- One row per episode that has a prediction point, as it stands at its time of prediction.
SELECT DISTINCT encounter_id, patient_id, kind, age, started_at, ended_at, disposition, predicted_at
FROM prediction_points
