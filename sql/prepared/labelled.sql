SELECT
    encounter_id,
    patient_id,
    read_time(time_text) AS predicted_at,
    read_flag(label_text)::INTEGER AS label,
    NULL::VARCHAR AS outcome_encounter_id,
    NULL::TIMESTAMPTZ AS outcome_at,
    died_in_hospital
FROM eligibility
WHERE {{ "is_wider" if is_wider else "failed_step IS NULL" }}
