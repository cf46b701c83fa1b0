SELECT
    patient AS patient_id,
    encounter AS encounter_id,
    code AS measure,
    value,
    units AS unit,
    date AS measured_at
FROM observations
WHERE type = 'numeric'
