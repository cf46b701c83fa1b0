-- One row per day: the unplanned arrivals, with the rejected encounters that may be such.
SELECT day, count(*) AS rows
FROM (
    SELECT started_at::DATE AS day, kind, planned FROM encounters
    UNION ALL
    SELECT day, kind, planned FROM refused_encounters WHERE NOT is_ahead
)
WHERE kind IN ('emergency', 'inpatient', 'observation', '') AND planned IS NOT true AND year(day) BETWEEN 1900 AND 2999
GROUP BY day
