SELECT patient AS patient_id, encounter AS encounter_id, description AS name, start AS ordered_at
FROM medications
