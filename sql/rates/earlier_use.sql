-- One row per stay with any history: how many days before it each earlier stay and emergency visit ended.
-- A visit that ended in admission counts as its stay.
SELECT
    earlier_episodes.encounter_id,
    list(days_before ORDER BY days_before) FILTER (kind = 'inpatient') AS days_since_stays,
    list(days_before ORDER BY days_before) FILTER (
        kind = 'emergency' AND disposition IS DISTINCT FROM 'admitted'
    ) AS days_since_visits
FROM earlier_episodes
JOIN episodes ON episodes.encounter_id = episode_id
GROUP BY earlier_episodes.encounter_id
