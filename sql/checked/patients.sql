-- The patients as of the extract's end, which a later death is no part of.
SELECT * REPLACE (if(death_at >= $as_of, NULL, death_at) AS death_at)
FROM staged_patients
