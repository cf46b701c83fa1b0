-- `episode_conditions`, with those that were known at the time for the episodes of `asked`.
FROM episode_conditions ANTI JOIN asked USING (encounter_id)
UNION ALL
FROM known_conditions
