-- The ids in a file of patients, for `init`.
SELECT DISTINCT read_id(without_blanks(patient_id)) AS id FROM mapped WHERE id IS NOT NULL
