-- Emergency visits. They get no payer: only an admission records one, so it would give the outcome away.
SELECT
    stay_id AS encounter_id,
    edstays.subject_id AS patient_id,
    'emergency' AS kind,
    intime AS started_at,
    outtime AS ended_at,
    disposition,
    arrival_transport AS arrival_mode,
    acuity,
    chiefcomplaint AS chief_complaint
FROM edstays
LEFT JOIN triage USING (stay_id)
