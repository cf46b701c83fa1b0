-- The patients as of the extract's end, which a later death is no part of.
-- A death without a date is at infinity: the patient is dead, and no rule finds the death before any time.
-- So is one whose month or year that end cuts short.
-- Contact columns are for the lists alone, and may be named like a column of another table.
SELECT * EXCLUDE (deceased{% for name in private %}, {{ name | identifier }}{% endfor %}) REPLACE (
    CASE
        WHEN coalesce(death_at < $as_of, death_at IS NOT NULL) THEN death_at
        WHEN coalesce(earliest_death_at < $as_of, earliest_death_at IS NOT NULL) OR (deceased AND death_at IS NULL)
            THEN 'infinity'::TIMESTAMPTZ
    END AS death_at,
    if(earliest_death_at >= $as_of, NULL, earliest_death_at) AS earliest_death_at
)
FROM staged_patients
