-- One row per encounter and patient whom any version of it names.
SELECT DISTINCT read_id(without_blanks(encounter_id)) AS encounter_id, read_id(without_blanks(patient_id)) AS patient_id
FROM mapped
