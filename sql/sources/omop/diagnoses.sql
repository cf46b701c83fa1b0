-- Studies list ICD codes, which OMOP keeps in its source columns. SNOMED is the last resort.
WITH visits AS MATERIALIZED (
    SELECT
        read_id(visit_occurrence_id) AS visit_id,
        bool_or(is_primary(condition_status_concept_id, condition_type_concept_id)) AS has_primary,
        -- 42823 may be ICD-9 or the site's own number. V codes and leading zeros show a site that writes ICD-9 without dots.
        bool_or(regexp_full_match(trim(condition_source_value), 'V\d{3,4}|0\d{2,4}')) AS has_undotted_icd9
    FROM condition_occurrence
    GROUP BY visit_id
),

conditions AS (
    SELECT
        filed.*,
        CASE WHEN own.system IS NULL OR own.system = 'snomed' THEN icd_codes_in(
            condition_source_value,
            '(?:[A-Z]\d[0-9AB]|E?\d{3})\.[0-9A-Z]{1,4}|[A-Z]\d{3}[0-9A-Z]{0,3}',
            '[A-Z]\d[0-9AB][0-9A-Z]{0,4}|\d{3,5}'
        ) END AS written,
        CASE
            WHEN own.system <> 'snomed' THEN [own.system, own.code]
            WHEN written IS NOT NULL AND (
                regexp_matches(written, '[A-Z.]') OR icd_version_in(condition_source_value) IS NOT NULL
                OR coalesce(standard.id, own.id) IS NULL OR EXISTS (FROM visits WHERE has_undotted_icd9)
            ) THEN [icd_version_in(condition_source_value), written]
            WHEN standard.id IS NOT NULL THEN [standard.system, standard.code]
            WHEN own.id IS NOT NULL THEN [own.system, own.code]
            ELSE [NULL, coalesce(given(condition_source_value), condition_concept_id || ' (OMOP)')]
        END AS coding
    FROM (FROM condition_occurrence UNION ALL BY NAME FROM other_diagnoses) AS filed
    LEFT JOIN diagnosis_concepts AS own ON own.id = read_id(condition_source_concept_id)
    LEFT JOIN diagnosis_concepts AS standard ON standard.id = read_id(condition_concept_id)
)

SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coding[1] AS system,
    -- A subtype also counts as the condition that studies list.
    unnest(list_append(parent_codes, coding[2])) AS code,
    CASE
        WHEN is_primary(condition_status_concept_id, condition_type_concept_id) THEN 1
        -- Only conditions have a status. A stay for radiotherapy, chemotherapy or rehabilitation lists that first.
        -- In ICD-10, V57 and V58 are road accidents.
        WHEN has_primary IS NULL AND regexp_matches(coding[2], '^(Z51\.?[01]|(V58\.?[01]\d?|V57(\.?\d\d?)?)$)')
            AND NOT (prefix(coding[2], 'V') AND lower(coding[1]) IS NOT DISTINCT FROM 'icd10') THEN 1
    END AS rank,
    -- A billed diagnosis is dated to the visit's start, long before it was known.
    if(given(visit_occurrence_id) IS NULL, time_or_date(condition_start_datetime, condition_start_date), NULL) AS recorded_at
FROM conditions
LEFT JOIN (FROM visits WHERE has_primary) AS ranked ON visit_id = read_id(visit_occurrence_id)
LEFT JOIN (SELECT id, list(parent_code) AS parent_codes FROM subtypes GROUP BY id) AS parents
    ON parents.id = if(coding[1] = 'snomed', read_id(condition_concept_id), NULL)
