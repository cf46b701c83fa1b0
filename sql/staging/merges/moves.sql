-- One row per staged encounter and patient to whom an earlier version of it belonged.
SELECT DISTINCT encounter_id, earlier.patient_id AS former_id, staged.patient_id
FROM (FROM parsed SEMI JOIN dropped USING (_file, file_row_number)) AS earlier
JOIN staged USING (encounter_id)
WHERE earlier.patient_id <> staged.patient_id
