-- Final codes come days after discharge. One row per recent episode that has none yet.
SELECT encounter_id, patient_id, ended_at
FROM episodes
WHERE kind = $kind
    AND hours_between(ended_at, $scored_at::TIMESTAMPTZ) <= $longest_hours
    AND EXISTS (FROM diagnoses)
    AND encounter_id NOT IN (SELECT episode_id FROM episode_members SEMI JOIN diagnoses USING (encounter_id))
