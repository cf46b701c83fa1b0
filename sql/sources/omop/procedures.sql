-- ICD codes come first, from any column, because they tell which stays were planned.
WITH procedures AS (
    SELECT
        procedure_occurrence.*,
        icd_version_in(procedure_source_value) AS stated_version,
        CASE
            WHEN own.vocabulary IN ('ICD10PCS', 'ICD9Proc') THEN [own.vocabulary, own.code]
            WHEN standard.vocabulary IN ('ICD10PCS', 'ICD9Proc') THEN [standard.vocabulary, standard.code]
        END AS icd_concept,
        CASE WHEN icd_concept IS NULL
            THEN icd_codes_in(procedure_source_value, '\d\d\.\d\d?|[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}', '\d{3,4}')
        END AS written,
        CASE
            WHEN icd_concept IS NOT NULL THEN icd_concept
            -- A number may as well be the site's own, unless a dot, a leading zero or the text says otherwise.
            WHEN regexp_matches(written, '^\d\d\.') OR stated_version = 'ICD9' THEN ['ICD9Proc', written]
            WHEN regexp_matches(written, '^\w{7}') AND (regexp_matches(written, '^0|\d.*[A-Z]') OR stated_version = 'ICD10')
                THEN ['ICD10PCS', written]
            WHEN own.id IS NOT NULL THEN [own.vocabulary, own.code]
            ELSE [standard.vocabulary, standard.code]
        END AS coding
    FROM procedure_occurrence
    LEFT JOIN concepts AS own ON own.id = read_id(procedure_source_concept_id)
    LEFT JOIN concepts AS standard ON standard.id = read_id(procedure_concept_id)
)

SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coding[1] AS system,
    coalesce(coding[2], given(procedure_source_value), procedure_concept_id) AS code,
    time_or_date(procedure_datetime, procedure_date) AS performed_at
FROM procedures
