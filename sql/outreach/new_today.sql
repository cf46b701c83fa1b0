-- The patients on a study's list who were on none of an earlier day for this discharge. On its first list, those who
-- left in the last day. A list that is under 12 hours older is a rerun of the same night.
WITH earlier AS (
    SELECT patient_id, encounter_id, max(scored_at) AS scored_at
    FROM ({{ history }})
    WHERE hours_between(scored_at, (SELECT max(scored_at) FROM listed WHERE study = $study)) >= 12
    GROUP BY ALL
)

SELECT study, patient_id
FROM listed
ANTI JOIN earlier USING (encounter_id)
ANTI JOIN earlier AS since
    ON since.patient_id = listed.patient_id AND coalesce(since.scored_at >= discharged_at, listed.encounter_id IS NULL)
WHERE study = $study AND NOT is_stale AND (EXISTS (FROM earlier) OR hours_between(discharged_at, scored_at) <= 24)
