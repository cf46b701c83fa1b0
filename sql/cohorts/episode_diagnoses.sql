-- One row per episode and list that a diagnosis of any of its encounters is on, and when the first became known.
SELECT
    episode_members.episode_id AS encounter_id,
    list, criterion, way, needed, is_barred,
    min(known_at(recorded_at, closed_at)) AS known_at
FROM diagnoses
JOIN {{ matching }} USING (system, code)
JOIN episode_members USING (encounter_id, patient_id)
WHERE rank = 1 OR NOT principal_only
GROUP BY ALL
