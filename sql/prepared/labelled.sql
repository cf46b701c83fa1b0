SELECT
    encounter_id,
    patient_id,
    read_time(time_text) AS predicted_at,
    read_flag(label_text)::INTEGER AS label,
    NULL::VARCHAR AS outcome_encounter_id,
    NULL::TIMESTAMPTZ AS outcome_at,
    died_in_hospital
FROM eligibility
WHERE failed_step IS NULL
