-- One row per index episode, with where it ended: after a transfer, the discharging site answers for the stay.
SELECT episode_id AS encounter_id, site, unit, service, payer
FROM episode_members
JOIN encounters USING (encounter_id)
SEMI JOIN {{ index_episodes }} AS episode ON episode.encounter_id = episode_id
QUALIFY row_number() OVER (PARTITION BY episode_id ORDER BY ending DESC) = 1
