-- One row per inpatient encounter and principal diagnosis in ICD.
SELECT DISTINCT encounter_id, system, code
FROM diagnoses
SEMI JOIN (FROM encounters WHERE kind = 'inpatient') USING (encounter_id, patient_id)
WHERE rank = 1 AND system IN ('icd9', 'icd10')
