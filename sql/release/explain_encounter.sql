SELECT concat(
    'Encounter ', encounter_id, ': ', kind, ', from ', strftime(started_at, '%Y-%m-%d %H:%M'),
    coalesce(' to ' || strftime(ended_at, '%Y-%m-%d %H:%M'), ', still open'),
    ', disposition ' || disposition, '.'
) AS description
FROM staged.encounters
WHERE encounter_id = $asked
