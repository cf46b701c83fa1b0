-- By reason, how many records that look open at `$scored_at` are on no list of inpatients.
-- Staging rejects a stay that is exported with its expected discharge, for a time in the future.
SELECT reason, count(*) AS count FROM open_stays WHERE reason IS NOT NULL GROUP BY reason
UNION ALL
SELECT 'admitted today at an unknown hour', count(*)
FROM open_stays
JOIN stay_records USING (record_id, patient_id)
ANTI JOIN present USING (patient_id)
WHERE reason IS NULL AND known_from > $scored_at::TIMESTAMPTZ
HAVING count(*) > 0
UNION ALL
SELECT 'with a record that was rejected', count(*)
FROM doubtful_encounters
WHERE kind = 'inpatient'
    AND hours_between(started_at, $scored_at::TIMESTAMPTZ) BETWEEN 0 AND 24 * $longest_days
    AND coalesce(ended_at > $scored_at::TIMESTAMPTZ, true)
HAVING count(*) > 0
ORDER BY reason
