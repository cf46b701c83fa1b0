-- One row per encounter that is only a stretch of another, such as the days in intensive care, with that stay.
-- An emergency visit is an encounter in its own right, and so is an admission that is filed under one.
SELECT part.id AS segment_id, min(whole.id) AS stay_id
FROM visits AS part
JOIN visits AS whole ON whole.id = id_in(part.partOf.reference)
WHERE part.class_code <> 'EMER'
    AND (part.class_code IN ('ACUTE', 'NONAC') OR whole.class_code IN ('IMP', 'ACUTE', 'NONAC'))
    AND part.hospitalization.dischargeDisposition IS NULL
    AND coalesce(read_time(part.period.start) < read_time(whole.period."end"), true)
GROUP BY part.id
