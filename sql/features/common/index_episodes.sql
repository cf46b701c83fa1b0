-- One row per episode that has a prediction point, as it stands at its time of prediction.
-- Each morning of a stay is an episode with an id of its own. So `encounter_id` is only a key, and it is
-- `first_record_id` that other tables have.
SELECT DISTINCT
    encounter_id,
    {{ "first_record_id" if role == "mornings" else "encounter_id" }} AS first_record_id,
    patient_id, kind, age, started_at, ended_at, disposition, predicted_at
FROM prediction_points
