SELECT file, reason
FROM quality.rejected
WHERE table_name = 'encounters' AND ("row" ->> 'encounter_id') = $asked
