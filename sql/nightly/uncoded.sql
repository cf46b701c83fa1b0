-- Final codes come days after discharge. One row per recent episode that has none yet.
WITH recent AS (
    SELECT encounter_id, patient_id, ended_at
    FROM episodes
    WHERE kind = $kind AND hours_between(ended_at, $scored_at::TIMESTAMPTZ) <= $longest_hours
),

coded AS (
    SELECT episode_id AS encounter_id
    FROM diagnoses
    JOIN (FROM episode_members SEMI JOIN recent ON recent.encounter_id = episode_id) USING (encounter_id)
)

FROM recent ANTI JOIN coded USING (encounter_id) WHERE EXISTS (FROM diagnoses)
