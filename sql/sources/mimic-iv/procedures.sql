-- Billed procedures are coded after the stay, so their chart date is not when they became known.
SELECT subject_id AS patient_id, hadm_id AS encounter_id, 'icd' || read_id(icd_version) AS system, icd_code AS code
FROM procedures_icd
