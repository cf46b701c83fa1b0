-- The concepts of the vocabularies that diagnoses are coded in.
SELECT id, CASE vocabulary WHEN 'SNOMED' THEN 'snomed' WHEN 'ICD9CM' THEN 'icd9' ELSE 'icd10' END AS system, code
FROM concepts
WHERE vocabulary IN ('SNOMED', 'ICD9CM', 'ICD10CM', 'ICD10', 'ICD10GM', 'ICD10CN', 'CIM10', 'KCD7')
