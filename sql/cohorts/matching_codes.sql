-- One row per recorded code that the study wants or excludes.
-- Matching each distinct code once makes a long list cost what a short one does.
WITH ranges AS (
    SELECT unnest($code_ranges::STRUCT(low VARCHAR, high VARCHAR, is_wanted BOOLEAN, sevenths VARCHAR)[], recursive := true)
)

SELECT DISTINCT system, code, is_wanted
FROM (SELECT DISTINCT system, code FROM diagnoses WHERE EXISTS (FROM ranges))
JOIN ranges ON system || ':' || code BETWEEN low AND high
WHERE sevenths = '' OR system <> 'icd10' OR contains(sevenths, code[7])
