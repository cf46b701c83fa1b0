-- Studies list ICD codes, which OMOP keeps in its source columns. The standard SNOMED concept is the last resort.
WITH codes AS (
    FROM concepts WHERE vocabulary IN ('ICD9CM', 'ICD10CM', 'ICD10', 'SNOMED')
),

conditions AS (
    SELECT
        condition_occurrence.*,
        CASE
            WHEN own.id IS NOT NULL THEN [own.vocabulary, own.code]
            WHEN regexp_full_match(trim(condition_source_value), '[A-Z]\d[\w.]{1,6}|\d{3}\.\d\d?')
                OR standard.id IS NULL THEN [NULL, coalesce(condition_source_value, condition_concept_id || ' (OMOP)')]
            ELSE [standard.vocabulary, standard.code]
        END AS coding
    FROM condition_occurrence
    LEFT JOIN codes AS own ON own.id = read_id(condition_source_concept_id)
    LEFT JOIN codes AS standard ON standard.id = read_id(condition_concept_id)
)

SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coding[1] AS system,
    coding[2] AS code,
    -- Primary diagnosis, and primary discharge diagnosis.
    if(read_id(condition_status_concept_id) IN ('32902', '32903'), 1, NULL) AS rank,
    -- A billed diagnosis is dated to the visit's start, long before it was known.
    if(visit_occurrence_id IS NULL, coalesce(condition_start_datetime, condition_start_date), NULL) AS recorded_at
FROM conditions
