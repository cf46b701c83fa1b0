-- Billed diagnoses have no time, so they count as known when their encounter ends.
SELECT subject_id AS patient_id, hadm_id AS encounter_id, icd_version AS system, icd_code AS code, seq_num AS rank
FROM diagnoses_icd
UNION ALL
SELECT subject_id, stay_id, icd_version, icd_code, seq_num
FROM diagnosis
