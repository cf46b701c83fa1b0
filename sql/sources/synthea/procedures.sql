SELECT patient AS patient_id, encounter AS encounter_id, 'snomed' AS system, code, start AS performed_at
FROM procedures
