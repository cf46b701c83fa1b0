-- One row per episode with a diagnosis that the study wants or excludes, in any of its encounters.
SELECT
    episode_members.episode_id AS encounter_id,
    bool_or(is_wanted AND (NOT $principal_only OR rank IS NOT DISTINCT FROM 1)) AS has_wanted,
    bool_or(NOT is_wanted) AS has_excluded
FROM diagnoses
JOIN matching_codes USING (system, code)
JOIN episode_members USING (encounter_id, patient_id)
GROUP BY episode_members.episode_id
