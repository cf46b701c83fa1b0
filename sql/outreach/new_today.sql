-- The episodes on a study's list that were on none of an earlier day. On its first list, those who left in the last day.
-- A list that is under 12 hours older is a rerun of the same night.
WITH earlier AS (
    SELECT DISTINCT encounter_id
    FROM ({{ history }})
    WHERE hours_between(scored_at, (SELECT max(scored_at) FROM listed WHERE study = $study)) >= 12
)

SELECT study, encounter_id
FROM listed
ANTI JOIN earlier USING (encounter_id)
WHERE study = $study AND NOT is_stale AND (EXISTS (FROM earlier) OR hours_between(discharged_at, scored_at) <= 24)
