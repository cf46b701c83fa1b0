-- One row per index episode, where death is an outcome. Without an exact date of death, a later encounter that ended
-- in death gives it. Else such a patient is known to have been alive only up to the last arrival, or up to the month or
-- year of death.
SELECT
    episode.encounter_id,
    coalesce(
        if(earliest_death_at IS NULL, episode.death_at, NULL),
        min(later.ended_at) FILTER (later.recorded_disposition = 'died')
    ) AS exactly_at,
    coalesce(exactly_at, episode.death_at) AS died_at,
    CASE WHEN exactly_at IS NULL AND patients.death_at IS NOT NULL THEN greatest(
        episode.ended_at,
        earliest_death_at,
        max(later.started_at) FILTER (later.kind IN ('emergency', 'inpatient', 'observation'))
    ) END AS alive_until
FROM (FROM index_episodes WHERE $counts_death) AS episode
JOIN patients USING (patient_id)
LEFT JOIN encounters AS later
    ON later.patient_id = episode.patient_id AND coalesce(later.ended_at, later.started_at) > episode.ended_at
GROUP BY episode.encounter_id, episode.ended_at, episode.death_at, patients.death_at, earliest_death_at
