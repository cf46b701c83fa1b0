-- The patients as of the extract's end, which a later death is no part of.
-- A death without a date is at infinity: the patient is dead, and no rule finds the death before any time.
SELECT * EXCLUDE (deceased) REPLACE (
    CASE
        WHEN death_at IS NULL THEN if(deceased, 'infinity'::TIMESTAMPTZ, NULL)
        WHEN coalesce(death_at < $as_of, true) THEN death_at
    END AS death_at
)
FROM staged_patients
