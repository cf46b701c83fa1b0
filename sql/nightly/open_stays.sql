-- One row per inpatient record that is open at `$scored_at`, with the reason if its patient is not to be listed.
-- An end that lies ahead is only expected.
SELECT
    record_id,
    patient_id,
    site,
    unit,
    CASE
        WHEN death_at IS NOT NULL THEN 'died, though the record is open'
        WHEN until <= $scored_at::TIMESTAMPTZ THEN 'with a record that was never closed'
    END AS reason
FROM stay_records
JOIN patients USING (patient_id)
WHERE started_at <= $scored_at::TIMESTAMPTZ
    AND coalesce(left_at > $scored_at::TIMESTAMPTZ, true)
    -- An interim bill is closed by the next one.
    AND NOT (until <= $scored_at::TIMESTAMPTZ AND record_id IN (SELECT encounter_id FROM encounters WHERE ended_at IS NOT NULL))
