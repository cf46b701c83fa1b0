-- One row per index episode whose Charlson conditions are unknown, because they are defined by ICD codes:
-- the extract has none, or most of the patient's codes by then are SNOMED.
SELECT encounter_id
FROM index_episodes
WHERE NOT EXISTS (FROM diagnoses WHERE system IN ('icd9', 'icd10'))

UNION

SELECT encounter_id
FROM known_diagnoses
GROUP BY encounter_id
HAVING count(*) FILTER (prefix(code, 'snomed:')) > count(*) / 2
