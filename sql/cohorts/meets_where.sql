-- The episodes that meet the study's own SQL condition. It sees the first encounter's columns, with the episode's end
-- and disposition, and the patient's. Contact columns are for the worklist alone.
WITH episode AS (
    SELECT
        encounters.* REPLACE (episodes.ended_at AS ended_at, episodes.disposition AS disposition),
        episodes.age,
        patients.birth_date,
        patients.sex,
        patients.race,
        patients.ethnicity,
        patients.marital_status
    FROM episodes
    JOIN encounters USING (encounter_id)
    JOIN patients ON patients.patient_id = episodes.patient_id
    WHERE episodes.kind = $kind
)

SELECT encounter_id
FROM episode
WHERE (
{{ condition }}
)
