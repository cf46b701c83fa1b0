-- One row per episode and list that a diagnosis of any of its encounters is on.
SELECT DISTINCT episode_members.episode_id AS encounter_id, list, criterion, way, needed, is_barred
FROM diagnoses
JOIN {{ matching }} USING (system, code)
JOIN episode_members USING (encounter_id, patient_id)
WHERE rank = 1 OR NOT principal_only
