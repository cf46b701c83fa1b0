-- Whether the source marks any stay as planned. A column that is false throughout is a default, and no record.
-- For a study that counts no stays, the same of the kinds that it does count.
SELECT coalesce(bool_or(planned), true)
FROM encounters
WHERE if(list_contains($outcome_kinds::VARCHAR[], 'inpatient'), kind = 'inpatient', list_contains($outcome_kinds::VARCHAR[], kind))
