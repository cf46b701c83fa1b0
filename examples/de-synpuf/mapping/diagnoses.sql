-- A claim has ten columns of diagnoses, the principal one first.
SELECT desynpuf_id AS patient_id, clm_id AS encounter_id, 'icd9' AS system, code, split_part(position, '_', -1) AS rank
FROM stays
UNPIVOT (code FOR position IN (COLUMNS('(?i)^icd9_dgns_cd_')))
