-- Whether the extract has the codes that CMS's algorithm reads: a principal diagnosis on most closed stays,
-- and any procedure.
SELECT
    coalesce(avg((encounter_id IN (SELECT encounter_id FROM principal_diagnoses))::INTEGER) > 0.5, false) AS has_diagnoses,
    EXISTS (FROM icd_procedures) AS has_procedures
FROM encounters
WHERE kind = 'inpatient' AND ended_at IS NOT NULL AND disposition IS DISTINCT FROM 'still_a_patient'
