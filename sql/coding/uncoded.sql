-- Final codes come days after discharge. One row per recent episode that has none yet.
-- Of a stay, a working diagnosis is none, where times tell the two apart.
{% from "coding/is_final.sql" import is_final %}
WITH recent AS (
    SELECT encounter_id, patient_id, started_at, ended_at
    FROM episodes
    WHERE kind = $kind AND hours_between(ended_at, $extract_ends_at::TIMESTAMPTZ) <= $coded_within_hours
),

coded AS (
    SELECT episode_id AS encounter_id
    FROM diagnoses
    JOIN (FROM episode_members SEMI JOIN recent ON recent.encounter_id = episode_id) AS record USING (encounter_id, patient_id)
    WHERE $kind <> 'inpatient' OR NOT $has_final_codes OR {{ is_final("diagnoses", "record") }}
)

FROM recent ANTI JOIN coded USING (encounter_id) WHERE $has_diagnoses
