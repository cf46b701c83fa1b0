-- Studies list ICD codes, which OMOP keeps in its source columns. SNOMED is the last resort.
WITH codes AS (
    SELECT id, CASE vocabulary WHEN 'SNOMED' THEN 'snomed' WHEN 'ICD9CM' THEN 'icd9' ELSE 'icd10' END AS system, code
    FROM concepts
    WHERE vocabulary IN ('SNOMED', 'ICD9CM', 'ICD10CM', 'ICD10', 'ICD10GM', 'ICD10CN', 'CIM10', 'KCD7')
),

-- 42823 may be ICD-9 or the site's own number. V codes and leading zeros show a site that writes ICD-9 without dots.
site AS (
    SELECT EXISTS (
        FROM condition_occurrence WHERE regexp_full_match(trim(condition_source_value), 'V\d{3,4}|0\d{2,4}')
    ) AS has_undotted_icd9
),

conditions AS (
    SELECT
        condition_occurrence.*,
        CASE WHEN own.system IS NULL OR own.system = 'snomed' THEN icd_codes_in(
            condition_source_value,
            '(?:[A-Z]\d[0-9AB]|E?\d{3})\.[0-9A-Z]{1,4}|[A-Z]\d{3}[0-9A-Z]{0,3}',
            '[A-Z]\d[0-9AB][0-9A-Z]{0,4}|\d{3,5}'
        ) END AS written,
        CASE
            WHEN own.system <> 'snomed' THEN [own.system, own.code]
            WHEN written IS NOT NULL AND (
                regexp_matches(written, '[A-Z.]') OR icd_version_in(condition_source_value) IS NOT NULL
                OR coalesce(standard.id, own.id) IS NULL OR (FROM site)
            ) THEN [icd_version_in(condition_source_value), written]
            WHEN standard.id IS NOT NULL THEN [standard.system, standard.code]
            WHEN own.id IS NOT NULL THEN [own.system, own.code]
            ELSE [NULL, coalesce(condition_source_value, condition_concept_id || ' (OMOP)')]
        END AS coding
    FROM condition_occurrence
    LEFT JOIN codes AS own ON own.id = read_id(condition_source_concept_id)
    LEFT JOIN codes AS standard ON standard.id = read_id(condition_concept_id)
)

SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coding[1] AS system,
    -- A subtype also counts as the condition that studies list.
    unnest(list_append(parent_codes, coding[2])) AS code,
    CASE
        -- Primary diagnosis, and primary discharge diagnosis.
        WHEN read_id(condition_status_concept_id) IN ('32902', '32903') THEN 1
        -- Until 2020, the type said so: primary condition, and primary or first on an inpatient claim.
        WHEN read_id(condition_type_concept_id) IN ('44786627', '38000183', '38000184', '38000199', '38000200') THEN 1
    END AS rank,
    -- A billed diagnosis is dated to the visit's start, long before it was known.
    if(visit_occurrence_id IS NULL, coalesce(condition_start_datetime, condition_start_date), NULL) AS recorded_at
FROM conditions
LEFT JOIN (SELECT id, list(parent_code) AS parent_codes FROM subtypes GROUP BY id) AS parents
    ON parents.id = if(coding[1] = 'snomed', read_id(condition_concept_id), NULL)
