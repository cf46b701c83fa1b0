-- ICD diagnoses that the model files outside `condition_occurrence`, such as Z51.11 for chemotherapy, in its columns.
WITH filed AS (
    SELECT
        person_id,
        visit_occurrence_id,
        observation_source_concept_id AS condition_source_concept_id,
        observation_source_value AS condition_source_value,
        observation_type_concept_id AS condition_type_concept_id,
        observation_date AS condition_start_date,
        observation_datetime AS condition_start_datetime
    FROM observation

    UNION ALL

    SELECT
        person_id, visit_occurrence_id, procedure_source_concept_id, procedure_source_value, procedure_type_concept_id,
        procedure_date, procedure_datetime
    FROM procedure_occurrence
)

SELECT filed.*
FROM filed
LEFT JOIN concepts ON concepts.id = read_id(condition_source_concept_id)
LEFT JOIN diagnosis_concepts AS own ON own.id = concepts.id
WHERE CASE
    WHEN own.system <> 'snomed' THEN true
    WHEN concepts.id IS NULL AND regexp_matches(condition_source_value, '[ZVzv]\d\d')
        THEN icd_codes_in(condition_source_value, '[ZV]\d\d\.\d{1,3}', '[ZV]\d{2,5}') IS NOT NULL
END
