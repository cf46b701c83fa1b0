-- Only the first of a claim's six columns of procedures holds one. The others hold diagnosis codes.
SELECT desynpuf_id AS patient_id, clm_id AS encounter_id, 'icd9' AS system, icd9_prcdr_cd_1 AS code
FROM stays
WHERE icd9_prcdr_cd_1 IS NOT NULL
