-- Final codes come days after discharge. One row per recent episode that has none yet, and that qualifies
-- for the worklist on a diagnosis of its patient's from the two years before.
WITH uncoded AS (
    SELECT encounter_id, patient_id, ended_at
    FROM episodes
    WHERE kind = $kind
        AND hours_between(ended_at, $scored_at::TIMESTAMPTZ) <= $longest_hours
        AND encounter_id NOT IN (SELECT episode_id FROM episode_members SEMI JOIN diagnoses USING (encounter_id))
)

SELECT DISTINCT uncoded.encounter_id
FROM uncoded
JOIN diagnoses USING (patient_id)
SEMI JOIN (FROM matching_codes WHERE is_wanted) USING (system, code)
LEFT JOIN encounters AS source ON source.encounter_id = diagnoses.encounter_id
WHERE hours_between(coalesce(recorded_at, source.ended_at), uncoded.ended_at) BETWEEN 0 AND 730 * 24
