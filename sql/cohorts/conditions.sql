-- One row per episode with a diagnosis that the study wants or excludes, in any of its encounters.
WITH ranges AS (
    SELECT unnest($code_ranges::STRUCT(low VARCHAR, high VARCHAR, is_wanted BOOLEAN, sevenths VARCHAR)[], recursive := true)
),

-- Matching each distinct code once makes a long list cost what a short one does.
matching_codes AS (
    SELECT DISTINCT system, code, is_wanted
    FROM (SELECT DISTINCT system, code FROM diagnoses WHERE EXISTS (FROM ranges))
    JOIN ranges ON system || ':' || code BETWEEN low AND high
    WHERE sevenths = '' OR system <> 'icd10' OR contains(sevenths, code[7])
)

SELECT
    episode_members.episode_id AS encounter_id,
    bool_or(is_wanted AND (NOT $principal_only OR rank IS NOT DISTINCT FROM 1)) AS has_wanted,
    bool_or(NOT is_wanted) AS has_excluded
FROM diagnoses
JOIN matching_codes USING (system, code)
JOIN episode_members USING (encounter_id, patient_id)
GROUP BY episode_members.episode_id
