-- One row per index episode, under its key: its first row of `encounters`.
SELECT encounters.* REPLACE (episode.encounter_id AS encounter_id)
FROM encounters
JOIN index_episodes AS episode ON episode.first_record_id = encounters.encounter_id
