-- Whether the source says of any stay that it was planned, or that it was not.
-- For a study that counts no stays, the same of the kinds that it does count.
SELECT coalesce(bool_or(is_planned_recorded), true)
FROM encounters
WHERE if(list_contains($outcome_kinds::VARCHAR[], 'inpatient'), kind = 'inpatient', list_contains($outcome_kinds::VARCHAR[], kind))
